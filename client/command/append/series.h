/* Joins the parts of one column. */
#ifndef SHORE_COMMAND_APPEND_SERIES_H
#define SHORE_COMMAND_APPEND_SERIES_H

#include "parts.h"

struct series {
    const struct parts *parts;
    const char *dimension; /* NULL for rows */
    json_t *steps;         /* the options `process`, `on_put` and `on_get`, for the columns that are joined */
    json_t *differing;     /* gains the names of the attributes in which a part differs from the first, as keys */
    const char *object;
    const char *column;
    json_t *first;     /* its description in the first part */
    const char *clock; /* the column that has its units: itself, or the one whose bounds it is */
    const char *units; /* of that, in the first part */
};

/* Writes the column of the whole. One that lacks the dimension must be the same in all parts. */
shore_status series_join(const struct series *series);

#endif
