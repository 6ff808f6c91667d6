/* What a file and a directory both need to get their names. */
#ifndef SHORE_COMMAND_FILES_PATHS_H
#define SHORE_COMMAND_FILES_PATHS_H

#include <shore/types.h>

/* A shell completes the name of a directory with a slash. Returns a copy without, or NULL. */
char *path_trim_slashes(const char *path);

/* Syncs the directory that holds `path`. */
shore_status path_sync_name(const char *path);

#endif
