/* Reads and replaces the small files of a table's directory. */
#ifndef SHORE_CLIENT_TABLE_DIRECTORY_CONTENTS_H
#define SHORE_CLIENT_TABLE_DIRECTORY_CONTENTS_H

#include "directory.h"

/* SHORE_NOT_FOUND if there is no such file. The caller frees *bytes. */
shore_status contents_read(const char *directory, const char *name, char **bytes, size_t *size);

/* Atomic, but not synced. `path` is relative, and its directories are created. Hold GUARD_BRIEF. */
shore_status contents_replace(const char *directory, const char *path, const void *bytes, size_t size);

/* Fails unless the path is relative, and stays in the directory whatever that holds. */
shore_status contents_check_path(const char *directory, const char *path);

/* Whether a listing has the files in which casacore's own storage managers keep cells. */
bool contents_hold_stock_data(json_t *entries);

#endif
