/* A directory in which something is made before it gets its name. */
#ifndef SHORE_COMMAND_FILES_WORKSPACE_H
#define SHORE_COMMAND_FILES_WORKSPACE_H

#include <shore/types.h>

/* Declares the path of one, which goes, with all in it, at the end of the scope or with an interrupt. */
#define AUTO_WORKSPACE __attribute__((cleanup(workspace_remove))) char *

void workspace_remove(char **workspace);

/* Makes a hidden one in the same directory as `path`, which has no trailing slash, and gives its absolute path. */
shore_status workspace_beside(const char *path, char **workspace);

/* The same in the temporary directory. */
shore_status workspace_temporary(char **workspace);

/* Puts a directory, and all in it, on the disk. */
shore_status workspace_sync(const char *path);

#endif
