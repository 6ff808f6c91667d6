/* Finds files on a search path, and loads plugins from it. A search path is a JSON array of directories. */
#ifndef SHORE_CORE_LOADER_H
#define SHORE_CORE_LOADER_H

#include <shore/plugin.h>

/* For a program that has the core linked in, rather than in libshore. */
void loader_start_from_program(void);

/* The directory with this installation's plugins, workflows and default configuration. The caller frees *home. */
shore_status loader_home(char **home);

/* A new search path for plugins: $SHORE_PLUGIN_PATH, then `configured` (a search path or NULL), then those in `home`.
 * NULL if memory ran out. */
json_t *loader_plugin_path(const char *home, json_t *configured);

/* The first readable file named PREFIX NAME SUFFIX on the path, which the caller frees. A name is letters, digits, `_`
 * and `-`, so it cannot lead out of the path. SHORE_NOT_FOUND if there is none. */
shore_status loader_find(json_t *path, const char *prefix, const char *name, const char *suffix, char **file);

/* A new array of each NAME for which a file PREFIX NAME SUFFIX is on the path. NULL if memory ran out. */
json_t *loader_list_files(json_t *path, const char *prefix, const char *suffix);

/* The same for all plugins of one kind, whether or not they load. */
json_t *loader_list(json_t *path, const char *kind);

/* Loads a plugin for the rest of the process's life, and copies its descriptor into the `size` bytes at `descriptor`,
 * with zeros for the fields that it is too old to have. */
shore_status loader_load(json_t *path, const char *kind, const char *name, void *descriptor, size_t size);

#endif
