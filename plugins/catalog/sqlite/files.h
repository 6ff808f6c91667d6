/* Whole files beside the catalogue, which appear at once. */
#ifndef SHORE_SQLITE_FILES_H
#define SHORE_SQLITE_FILES_H

#include <limits.h>

#include <shore/plugin.h>

struct path {
    char text[PATH_MAX];
};

struct path path_in(const char *directory, const char *name);
struct path path_with_suffix(const char *directory, const char *name, const char *suffix);

/* An empty one, in the place of any that is there. Unlike SQLite, it leaves the permissions to the umask. */
shore_status file_create(const shore_host *host, const char *path);

/* Of a file or a directory that SQLite does not have open. */
shore_status file_sync(const shore_host *host, const char *path);

shore_status file_rename(const shore_host *host, const char *from, const char *to);

#endif
