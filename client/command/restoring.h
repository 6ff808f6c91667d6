/* Has a store's catalogue plugin restore its backup. */
#ifndef SHORE_COMMAND_RESTORING_H
#define SHORE_COMMAND_RESTORING_H

#include <shore/catalog.h>

#include "command.h"

/* The absolute path of the store that the command line names. It fails for a daemon's URL. */
shore_status restoring_find_store(const struct invocation *invocation, char **directory);

/* Fails if the store's configuration would have a copy share cells with it. */
shore_status restoring_require_portable(const struct invocation *invocation, const char *directory);

/* Gives the Unix time of the backup. */
shore_status restoring_run(const struct invocation *invocation, const char *directory, shore_restoration manner,
                           double *made);

#endif
