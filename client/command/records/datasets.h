/* Works out which datasets the columns of an object make in a file. */
#ifndef SHORE_COMMAND_RECORDS_DATASETS_H
#define SHORE_COMMAND_RECORDS_DATASETS_H

#include "array/window.h"

struct datasets {
    shore_dataset *all; /* in the order of their first columns */
    size_t count;
};

/* Gives the window on one of the columns. */
typedef struct window column_function(const void *context, const char *name);

/* `columns` is as in the query of an object. For a width that fits, it reads the strings that need one. The datasets
 * start zeroed, and need clearing even after a failure. */
shore_status datasets_plan(struct datasets *datasets, json_t *columns, bool fixed_width, column_function *window_of,
                           const void *context);
void datasets_clear(struct datasets *datasets);

#endif
