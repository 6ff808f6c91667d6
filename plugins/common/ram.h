/* A store's own directory in the host's shared memory. */
#ifndef SHORE_COMMON_RAM_H
#define SHORE_COMMON_RAM_H

#include <limits.h>

#include <shore/plugin.h>

#define RAM_PARENT "/dev/shm"

/* Creates it if it is missing, with the permissions of the store's directory, and gives its path. A store that is moved
 * keeps it, and a copy does not get it. `purpose` is any text, which tells it from the store's others. */
shore_status ram_directory(const shore_host *host, const char *parent, const char *purpose, char path[PATH_MAX]);

#endif
