/* Runs the import and export of a format whose files are directories. */
#ifndef SHORE_COMMAND_TRANSFER_DIRECTORIES_H
#define SHORE_COMMAND_TRANSFER_DIRECTORIES_H

#include "array/window.h"
#include "source.h"

/* Like importer_run. */
shore_status directories_import(const struct source *source, shore_t *store, const char *doid, size_t *columns);

/* The directory gets its name only once it is whole and on the disk. `overwrite` replaces nothing but a symbolic link,
 * an empty directory, or one of the same format. `path` has no trailing slash. */
shore_status directories_export(const struct format *format, const struct window *window, const char *path,
                                bool overwrite);

#endif
