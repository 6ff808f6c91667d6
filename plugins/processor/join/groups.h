/* The values of one side of a join, by place and time. Memory grows with the groups, not with what is added to them. */
#ifndef SHORE_JOIN_GROUPS_H
#define SHORE_JOIN_GROUPS_H

#include <shore/plugin.h>

enum function {
    FUNCTION_EACH, /* every element is a group of its own */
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

struct group {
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
struct groups {
    const shore_host *host;
    enum function function;
    struct key mask;   /* the bits of the indices that make a key */
    struct group *all; /* until they are sorted, a key may have several */
    size_t count;
    size_t capacity;
    uint32_t *recent; /* by a hash of a key: where its last group may be */
};

static inline int compare_join_keys(struct key one, struct key other)
{
    if (one.place != other.place)
        return one.place < other.place ? -1 : 1;
    return (one.time > other.time) - (one.time < other.time);
}

void groups_clear(struct groups *groups);

/* Leaves out those whose value or index is missing. */
shore_status groups_add(struct groups *groups, const struct elements *elements, size_t count);
shore_status groups_merge(struct groups *groups, const struct groups *others);

/* Those with one key keep their order, or become one. */
shore_status groups_sort(struct groups *groups);

double groups_value(const struct groups *groups, size_t index);

#endif
