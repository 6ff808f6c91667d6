/* Narrows a window to the rows and the slice that the command line asks for. */
#ifndef SHORE_COMMAND_ARRAY_SELECTION_H
#define SHORE_COMMAND_ARRAY_SELECTION_H

#include "command.h"
#include "window.h"

/* Shows what the operands DOID and COLUMN, --row, --rows and --slice select. The caller owns *description, if it asks
 * for it. */
shore_status selection_open(struct window *window, const struct invocation *invocation, json_t *options,
                            json_t **description);

/* For a window that covers its column. `slice` is as for --slice, or NULL. */
shore_status selection_slice(struct window *window, const char *slice);

#endif
