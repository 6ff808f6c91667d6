/* Joins the parts of one column. */
#ifndef SHORE_COMMAND_APPEND_SERIES_H
#define SHORE_COMMAND_APPEND_SERIES_H

#include <shore.h>

#include "core/error.h"
#include "parts.h"

struct series {
    shore_t *store;
    const struct parts *parts;
    const char *dimension; /* NULL for rows */
    json_t *differing;     /* gains the names of the attributes in which a part differs from the first, as keys */
    const char *object;
    const char *column;
};

/* The axis of a described column that is the dimension; -1 if it has none. */
int series_axis(json_t *description, const char *dimension);

/* Writes the column of the whole. One that lacks the dimension must be the same in all parts. */
shore_status series_join(const struct series *series);

/* Adds to `differing`, for two descriptions. */
void series_note_differences(json_t *differing, json_t *first, json_t *other);

#endif
