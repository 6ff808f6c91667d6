/* Which indices of the reduced axis belong together. */
#ifndef SHORE_PROCESSOR_REDUCE_GROUPS_H
#define SHORE_PROCESSOR_REDUCE_GROUPS_H

#include <shore/builtin/services.h>

/* Indices that follow each other, and are of one group. */
struct stretch {
    uint64_t first;
    uint64_t count;
    size_t group;
    uint64_t place; /* of its first, if all indices were put in order of group */
};

struct groups {
    size_t count;
    struct stretch *stretches; /* in order of index */
    size_t stretch_count;
    uint64_t *places; /* of each group, and then the end */

    const double *times; /* the coordinate; NULL if it was not wanted, or there is none */
    double *origins;     /* of each group: its first time or index */
    double *numbers;     /* of each group, if they are months or days of the year; else NULL */
};

/* `by` is the step's, or NULL for one group of all. With `timed`, the coordinate is loaded even then. */
shore_status groups_make(shore_task *task, const shore_source *input, uint32_t axis, json_t *by, bool timed,
                         struct groups *groups);

/* Leaves only the rows of a fragment. The groups keep their numbers and origins. */
shore_status groups_restrict(shore_task *task, const shore_row_set *rows, struct groups *groups);

/* The first stretch that reaches beyond an index. */
const struct stretch *groups_seek(const struct groups *groups, uint64_t index);

/* Gives the times of a stretch, since its group's origin. Without a coordinate they are the indices. */
void groups_list_times(const struct groups *groups, const struct stretch *stretch, double *times);

uint64_t groups_longest(const struct groups *groups);

#endif
