/* Copies the files of a store that is in use. */
#ifndef SHORE_COMMAND_FILES_STORE_COPY_H
#define SHORE_COMMAND_FILES_STORE_COPY_H

#include <shore/plugin.h>

/* In a backend's directory. They may be newer than the backup. */
#define PUBLISHED_FILES "published-*.h5"

/* Fails if this configuration would have a copy share cells with its store. */
shore_status store_copy_check(json_t *config);

/* Makes the directory `copy`, with the catalogue's backup and all that it needs, but no catalogue. It waits for
 * up to `timeout` seconds while the backup is being renewed. */
shore_status store_copy(const char *store, const char *copy, double timeout);

#endif
