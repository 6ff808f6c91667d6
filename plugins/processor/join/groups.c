/* Groups values by their keys. An element mostly lies where another did a moment ago, and joins that group; the rest
 * are appended, and brought together by a sort whenever the room runs out. */
#include "groups.h"

#include <math.h>
#include <sys/param.h>

/* 2^64 over the golden ratio. */
#define HASH_FACTOR UINT64_C(0x9E3779B97F4A7C15)

enum {
    RECENT_SLOTS = 1 << 19,
    FIRST_CAPACITY = 1 << 16,
    MOST_GROUPS = 1 << 27,
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS
};

void groups_clear(struct groups *groups)
{
    free(groups->all);
    free(groups->recent);
    *groups = (struct groups){groups->host, groups->function, groups->mask};
}

static inline bool is_same(struct key one, struct key other)
{
    return one.place == other.place && one.time == other.time;
}

static inline void absorb(enum function function, struct group *group, const struct group *other)
{
    if (function == FUNCTION_MIN)
        group->value = MIN(group->value, other->value);
    else if (function == FUNCTION_MAX)
        group->value = MAX(group->value, other->value);
    else
        group->value += other->value;
    group->count += other->count;
}

double groups_value(const struct groups *groups, size_t index)
{
    const struct group *group = &groups->all[index];

    if (groups->function == FUNCTION_COUNT)
        return (double)group->count;
    return groups->function == FUNCTION_MEAN ? group->value / (double)group->count : group->value;
}

static uint64_t field_of(const struct group *group, bool time)
{
    return (uint64_t)(time ? group->key.time : group->key.place);
}

static void sort_by_digit(const struct group *from, struct group *to, size_t count, bool time, int shift)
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
static void sort_by_field(struct groups *groups, bool time, struct group **spare)
{
    uint64_t differing = 0;

    for (size_t i = 1; i < groups->count; i++)
        differing |= field_of(&groups->all[i], time) ^ field_of(groups->all, time);
    while (differing) {
        int shift = __builtin_ctzll(differing);
        struct group *sorted = *spare;

        sort_by_digit(groups->all, sorted, groups->count, time, shift);
        *spare = groups->all;
        groups->all = sorted;
        differing &= ~((uint64_t)(DIGITS - 1) << shift);
    }
}

shore_status groups_sort(struct groups *groups)
{
    if (groups->count == 0)
        return SHORE_OK;

    SHORE_AUTO_FREE struct group *spare = malloc(groups->capacity * sizeof *spare);
    if (!spare)
        return groups->host->fail(SHORE_NO_MEMORY, "out of memory");
    sort_by_field(groups, true, &spare);
    sort_by_field(groups, false, &spare);
    if (groups->function == FUNCTION_EACH)
        return SHORE_OK;

    struct group *last = groups->all;
    for (size_t i = 1; i < groups->count; i++) {
        if (is_same(last->key, groups->all[i].key))
            absorb(groups->function, last, &groups->all[i]);
        else
            *++last = groups->all[i];
    }
    groups->count = (size_t)(last - groups->all) + 1;
    return SHORE_OK;
}

static shore_status make_room(struct groups *groups)
{
    shore_status status = groups->function == FUNCTION_EACH ? SHORE_OK : groups_sort(groups);

    if (status != SHORE_OK || groups->count < groups->capacity / 2)
        return status;
    if (groups->capacity == MOST_GROUPS)
        return groups->host->fail(SHORE_TOO_LARGE, "a data set has over %s at one daemon; join fewer rows at a time",
                                  groups->function == FUNCTION_EACH ? "2^27 elements" : "2^26 places and times");

    size_t capacity = MAX(2 * groups->capacity, FIRST_CAPACITY);
    struct group *all = reallocarray(groups->all, capacity, sizeof *all);
    groups->all = all ? all : groups->all;
    groups->recent = groups->recent ? groups->recent : calloc(RECENT_SLOTS, sizeof *groups->recent);
    if (!all || !groups->recent)
        return groups->host->fail(SHORE_NO_MEMORY, "out of memory");
    groups->capacity = capacity;
    return SHORE_OK;
}

/* Neighbouring trixels get neighbouring slots, which stay in the cache. Down to level 8 no two of one time collide. */
static inline size_t slot_of(const struct groups *groups, struct key key)
{
    uint64_t trixel = (uint64_t)key.place >> __builtin_ctzll((uint64_t)groups->mask.place);

    return (trixel + ((uint64_t)key.time * HASH_FACTOR >> 40)) % RECENT_SLOTS;
}

static inline shore_status add_group(struct groups *groups, struct group group)
{
    shore_status status = groups->count < groups->capacity ? SHORE_OK : make_room(groups);
    if (status != SHORE_OK)
        return status;

    uint32_t *recent = &groups->recent[slot_of(groups, group.key)];
    if (groups->function != FUNCTION_EACH && *recent < groups->count && is_same(groups->all[*recent].key, group.key)) {
        absorb(groups->function, &groups->all[*recent], &group);
    } else {
        *recent = (uint32_t)groups->count;
        groups->all[groups->count++] = group;
    }
    return SHORE_OK;
}

/* That of a missing index is still negative. */
static inline struct key key_of(const struct elements *elements, size_t i, struct key mask)
{
    return (struct key){elements->places[i] & mask.place, mask.time ? elements->times[i] & mask.time : 0};
}

/* A run of elements with one key is summed up in registers. */
shore_status groups_add(struct groups *groups, const struct elements *elements, size_t count)
{
    const struct elements own = *elements;
    enum function function = groups->function;
    struct key mask = groups->mask;
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < count;) {
        struct group run = {key_of(&own, i, mask), own.values[i], 1};

        i++;
        if (run.key.place < 0 || run.key.time < 0 || isnan(run.value))
            continue;
        for (; function != FUNCTION_EACH && i < count && is_same(key_of(&own, i, mask), run.key); i++) {
            if (!isnan(own.values[i]))
                absorb(function, &run, &(struct group){.value = own.values[i], .count = 1});
        }
        status = add_group(groups, run);
    }
    return status;
}

shore_status groups_merge(struct groups *groups, const struct groups *others)
{
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < others->count; i++)
        status = add_group(groups, others->all[i]);
    return status;
}
