/* Joins the parts of an append, with their sub-objects, into the whole. */
#ifndef SHORE_COMMAND_APPEND_ASSEMBLY_H
#define SHORE_COMMAND_APPEND_ASSEMBLY_H

#include "parts.h"

/* `dimension` is as for dimension_choose. Gives a new report with the keys `along` and `columns`. */
shore_status assembly_run(const struct parts *parts, const char *dimension, json_t *steps, json_t **report);

#endif
