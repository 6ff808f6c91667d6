/* Has a store's catalogue plugin restore its backup. */
#ifndef SHORE_COMMAND_RESTORING_H
#define SHORE_COMMAND_RESTORING_H

#include <shore/builtin/catalog.h>

#include "command.h"
#include "core/site.h"

/* Starts zeroed, and must not move. */
struct restoring {
    char *store; /* its absolute path */
    struct site site;
};

#define AUTO_RESTORING __attribute__((cleanup(restoring_close))) struct restoring

/* Reads the configuration of the store that the command line names, which stays closed. It fails for a daemon's URL. */
shore_status restoring_open(struct restoring *restoring, const struct invocation *invocation);
void restoring_close(struct restoring *restoring);

/* `directory` is the store, or a copy of it. Gives the Unix time of the backup. */
shore_status restoring_run(struct restoring *restoring, const char *directory, shore_restoration manner, double *made);

#endif
