/* Joins the parts of an append, with their sub-objects, into the whole. */
#ifndef SHORE_COMMAND_APPEND_ASSEMBLY_H
#define SHORE_COMMAND_APPEND_ASSEMBLY_H

#include <shore.h>

#include "core/error.h"
#include "parts.h"

/* Without a dimension, it is the one that netCDF had as unlimited, else `time`, else rows. Returns a new report with
 * the keys `along` and `columns`. */
shore_status assembly_run(shore_t *store, const struct parts *parts, const char *dimension, json_t *steps,
                          json_t **report);

#endif
