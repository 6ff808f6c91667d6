/* Finds the indices whose coordinates lie between two numbers or dates. */
#ifndef SHORE_PROCESSOR_SUBSET_INTERVAL_H
#define SHORE_PROCESSOR_SUBSET_INTERVAL_H

#include <shore/builtin/services.h>

/* Either end may be NULL. It is an error if the coordinate has values, and none lies between them. */
shore_status interval_choose(shore_task *task, const shore_source *coordinate, json_t *from, json_t *to,
                             const shore_row_set **chosen);

#endif
