/* `shore gc --tables`: lists the casacore tables and pins that no directory needs, asks, and drops them. */
#ifndef SHORE_COMMAND_GC_TABLES_H
#define SHORE_COMMAND_GC_TABLES_H

#include "command.h"

/* The store is open. The caller owns *report, which has `tables`, `pins` and `warnings`. */
shore_status gc_tables(const struct invocation *invocation, json_t **report);

#endif
