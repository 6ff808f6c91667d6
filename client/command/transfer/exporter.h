/* Runs a format plugin's export into a file that appears whole or not at all. */
#ifndef SHORE_COMMAND_TRANSFER_EXPORTER_H
#define SHORE_COMMAND_TRANSFER_EXPORTER_H

#include "array/window.h"
#include "command.h"

/* Writes the object that the window names or, if it names a column, just what it shows. The file is standard output if
 * `path` is "-". Follows --format and --overwrite. */
shore_status exporter_run(const struct invocation *invocation, const struct window *window, const char *path);

#endif
