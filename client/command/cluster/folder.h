/* The directory of a cluster that `shore cluster` runs. Every node sees it.
 *
 *   key, admin, and their .pub   the daemons' key, and a client's
 *   daemon.json                  their configuration
 *   env                          for a shell to source
 *   roster.json                  see roster.h
 *   running                      locked by the launcher, whose process group and host it names
 *   launcher.log, node-N.log     what those print
 *   node-N                       a store, unless --stores puts it elsewhere
 */
#ifndef SHORE_COMMAND_CLUSTER_FOLDER_H
#define SHORE_COMMAND_CLUSTER_FOLDER_H

#include <limits.h>

#include "command.h"

typedef struct {
    char text[PATH_MAX + NAME_MAX];
} folder_path;

folder_path folder_file(const char *folder, const char *name);
folder_path folder_log(const char *folder, unsigned rank);

/* Makes the keys and the configuration, unless they are there. */
shore_status folder_furnish(const char *folder);

/* Sets *url, which the caller frees, once the daemon is ready. Fails with what it says if it has failed. */
shore_status folder_read_url(const char *folder, unsigned rank, char **url);

/* Opens that daemon as the admin. SHORE_NOT_FOUND if it has never been ready. */
shore_status folder_connect(const char *folder, unsigned rank, shore_t **store);

/* Takes the lock, or sets *file to -1 if the cluster is running. */
shore_status folder_lock(const char *folder, int *file);

/* Lets a moment pass. False once the time has. */
bool folder_pause(double until);

#endif
