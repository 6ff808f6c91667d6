/* Characteristics of values that come a few at a time. */
#ifndef SHORE_PROCESSOR_CENSUS_H
#define SHORE_PROCESSOR_CENSUS_H

#include "../common/summary.h"

enum {
    MOST_MARKS = 16
};

struct census {
    shore_datatype datatype;
    enum kind kind; /* of `low` and `high` */
    number marks[MOST_MARKS];
    size_t mark_count;
    struct characteristics of;
    uint64_t count; /* that are not missing */
};

/* The marks are elements of the datatype, which is no string. */
struct census census_new(shore_datatype datatype, const void *marks, size_t mark_count);

void census_add(struct census *census, const void *elements, uint64_t count);

/* Adds values of which only the characteristics are known. */
void census_merge(struct census *census, const struct characteristics *more, uint64_t count);

#endif
