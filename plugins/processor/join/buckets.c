/* Collects values in buckets by their keys. An element mostly lies where another did a moment ago, and joins that
 * bucket; the rest are appended, and brought together by a sort whenever the room runs out. */
#include "buckets.h"

#include <math.h>
#include <sys/param.h>

/* 2^64 over the golden ratio. */
#define HASH_FACTOR UINT64_C(0x9E3779B97F4A7C15)

enum {
    RECENT_SLOTS = 1 << 19,
    FIRST_CAPACITY = 1 << 16,
    MOST_BUCKETS = 1 << 27,
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS
};

void buckets_clear(struct buckets *buckets)
{
    free(buckets->all);
    free(buckets->recent);
    *buckets = (struct buckets){buckets->host, buckets->function, buckets->mask};
}

static inline bool is_same(struct key one, struct key other)
{
    return one.place == other.place && one.time == other.time;
}

static inline void absorb(enum function function, struct bucket *bucket, const struct bucket *other)
{
    if (function == FUNCTION_MIN)
        bucket->value = MIN(bucket->value, other->value);
    else if (function == FUNCTION_MAX)
        bucket->value = MAX(bucket->value, other->value);
    else
        bucket->value += other->value;
    bucket->count += other->count;
}

double buckets_value(const struct buckets *buckets, size_t index)
{
    const struct bucket *bucket = &buckets->all[index];

    if (buckets->function == FUNCTION_COUNT)
        return (double)bucket->count;
    return buckets->function == FUNCTION_MEAN ? bucket->value / (double)bucket->count : bucket->value;
}

static uint64_t field_of(const struct bucket *bucket, bool time)
{
    return (uint64_t)(time ? bucket->key.time : bucket->key.place);
}

static void sort_by_digit(const struct bucket *from, struct bucket *to, size_t count, bool time, int shift)
{
    size_t starts[DIGITS + 1] = {0};

    for (size_t i = 0; i < count; i++)
        starts[(field_of(&from[i], time) >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[(field_of(&from[i], time) >> shift) % DIGITS]++] = from[i];
}

/* A radix sort on the bits in which keys differ, which are few at a coarse level. */
static void sort_by_field(struct buckets *buckets, bool time, struct bucket **spare)
{
    uint64_t differing = 0;

    for (size_t i = 1; i < buckets->count; i++)
        differing |= field_of(&buckets->all[i], time) ^ field_of(buckets->all, time);
    while (differing) {
        int shift = __builtin_ctzll(differing);
        struct bucket *sorted = *spare;

        sort_by_digit(buckets->all, sorted, buckets->count, time, shift);
        *spare = buckets->all;
        buckets->all = sorted;
        differing &= ~((uint64_t)(DIGITS - 1) << shift);
    }
}

shore_status buckets_sort(struct buckets *buckets)
{
    if (buckets->count == 0)
        return SHORE_OK;

    SHORE_AUTO_FREE struct bucket *spare = malloc(buckets->capacity * sizeof *spare);
    if (!spare)
        return buckets->host->fail(SHORE_NO_MEMORY, "out of memory");
    sort_by_field(buckets, true, &spare);
    sort_by_field(buckets, false, &spare);
    if (buckets->function == FUNCTION_EACH)
        return SHORE_OK;

    struct bucket *last = buckets->all;
    for (size_t i = 1; i < buckets->count; i++) {
        if (is_same(last->key, buckets->all[i].key))
            absorb(buckets->function, last, &buckets->all[i]);
        else
            *++last = buckets->all[i];
    }
    buckets->count = (size_t)(last - buckets->all) + 1;
    return SHORE_OK;
}

static shore_status make_room(struct buckets *buckets)
{
    shore_status status = buckets->function == FUNCTION_EACH ? SHORE_OK : buckets_sort(buckets);

    if (status != SHORE_OK || buckets->count < buckets->capacity / 2)
        return status;
    if (buckets->capacity == MOST_BUCKETS)
        return buckets->host->fail(SHORE_TOO_LARGE, "a data set has over %s at one daemon; join fewer rows at a time",
                                   buckets->function == FUNCTION_EACH ? "2^27 elements" : "2^26 places and times");

    size_t capacity = MAX(2 * buckets->capacity, FIRST_CAPACITY);
    struct bucket *all = reallocarray(buckets->all, capacity, sizeof *all);
    buckets->all = all ? all : buckets->all;
    buckets->recent = buckets->recent ? buckets->recent : calloc(RECENT_SLOTS, sizeof *buckets->recent);
    if (!all || !buckets->recent)
        return buckets->host->fail(SHORE_NO_MEMORY, "out of memory");
    buckets->capacity = capacity;
    return SHORE_OK;
}

/* Neighbouring trixels get neighbouring slots, which stay in the cache. Down to level 8 no two of one time collide. */
static inline size_t slot_of(const struct buckets *buckets, struct key key)
{
    uint64_t trixel = (uint64_t)key.place >> __builtin_ctzll((uint64_t)buckets->mask.place);

    return (trixel + ((uint64_t)key.time * HASH_FACTOR >> 40)) % RECENT_SLOTS;
}

static inline shore_status add_bucket(struct buckets *buckets, struct bucket bucket)
{
    shore_status status = buckets->count < buckets->capacity ? SHORE_OK : make_room(buckets);
    if (status != SHORE_OK)
        return status;

    uint32_t *recent = &buckets->recent[slot_of(buckets, bucket.key)];
    if (buckets->function != FUNCTION_EACH && *recent < buckets->count &&
        is_same(buckets->all[*recent].key, bucket.key)) {
        absorb(buckets->function, &buckets->all[*recent], &bucket);
    } else {
        *recent = (uint32_t)buckets->count;
        buckets->all[buckets->count++] = bucket;
    }
    return SHORE_OK;
}

/* That of a missing index is still negative. */
static inline struct key key_of(const struct elements *elements, size_t i, struct key mask)
{
    return (struct key){elements->places[i] & mask.place, mask.time ? elements->times[i] & mask.time : 0};
}

/* A run of elements with one key is summed up in registers. */
shore_status buckets_add(struct buckets *buckets, const struct elements *elements, size_t count)
{
    const struct elements own = *elements;
    enum function function = buckets->function;
    struct key mask = buckets->mask;
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < count;) {
        struct bucket run = {key_of(&own, i, mask), own.values[i], 1};

        i++;
        if (run.key.place < 0 || run.key.time < 0 || isnan(run.value))
            continue;
        for (; function != FUNCTION_EACH && i < count && is_same(key_of(&own, i, mask), run.key); i++) {
            if (!isnan(own.values[i]))
                absorb(function, &run, &(struct bucket){.value = own.values[i], .count = 1});
        }
        status = add_bucket(buckets, run);
    }
    return status;
}

shore_status buckets_merge(struct buckets *buckets, const struct buckets *others)
{
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < others->count; i++)
        status = add_bucket(buckets, others->all[i]);
    return status;
}
