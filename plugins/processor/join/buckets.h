/* The values of one side of a join, by place and time. Memory grows with the buckets, not with what they hold. */
#ifndef SHORE_JOIN_BUCKETS_H
#define SHORE_JOIN_BUCKETS_H

#include <shore/plugin.h>

enum function {
    FUNCTION_EACH, /* every element is a bucket of its own */
    FUNCTION_MEAN,
    FUNCTION_SUM,
    FUNCTION_COUNT,
    FUNCTION_MIN,
    FUNCTION_MAX,
    FUNCTIONS
};

struct key {
    int64_t place;
    int64_t time;
};

struct bucket {
    struct key key;
    double value;
    uint64_t count;
};

struct elements {
    double *values;
    int64_t *places;
    int64_t *times; /* not read if the mask has no bits of them */
};

/* The owner sets the first three fields, and zeroes the others. */
struct buckets {
    const shore_host *host;
    enum function function;
    struct key mask;    /* the bits of the indices that make a key */
    struct bucket *all; /* until they are sorted, a key may have several */
    size_t count;
    size_t capacity;
    uint32_t *recent; /* by a hash of a key: where its last bucket may be */
};

static inline int compare_join_keys(struct key one, struct key other)
{
    if (one.place != other.place)
        return one.place < other.place ? -1 : 1;
    return (one.time > other.time) - (one.time < other.time);
}

void buckets_clear(struct buckets *buckets);

/* Leaves out those whose value or index is missing. */
shore_status buckets_add(struct buckets *buckets, const struct elements *elements, size_t count);
shore_status buckets_merge(struct buckets *buckets, const struct buckets *others);

/* Those with one key keep their order, or become one. */
shore_status buckets_sort(struct buckets *buckets);

double buckets_value(const struct buckets *buckets, size_t index);

#endif
