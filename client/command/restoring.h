/* Has a store's catalogue plugin restore its backup. */
#ifndef SHORE_COMMAND_RESTORING_H
#define SHORE_COMMAND_RESTORING_H

#include "command.h"

/* The absolute path of the store that the command line names. It fails for a daemon's URL. */
shore_status restoring_find_store(const struct invocation *invocation, char **directory);

/* Heeds --overwrite and --config, and gives the Unix time of the backup. */
shore_status restoring_run(const struct invocation *invocation, const char *directory, double *made);

#endif
