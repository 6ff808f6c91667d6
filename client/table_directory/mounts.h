/* The file systems that are mounted on this host. */
#ifndef SHORE_CLIENT_TABLE_DIRECTORY_MOUNTS_H
#define SHORE_CLIENT_TABLE_DIRECTORY_MOUNTS_H

#include "directory.h"

enum mount_kind {
    MOUNT_NONE,
    MOUNT_LOCAL,
    MOUNT_REMOTE, /* served over a network or by a process, so perhaps vast, slow or dead */
    MOUNT_VIRTUAL /* such as /proc */
};

/* A new object that maps the path of each mount point, "/" included, to its kind. The paths need not be UTF-8. */
shore_status mounts_read(json_t **mounts);

/* MOUNT_NONE unless the path is a mount point. */
static inline enum mount_kind mount_kind_at(json_t *mounts, const char *path)
{
    return (enum mount_kind)json_integer_value(json_object_get(mounts, path));
}

/* The mount point under which an absolute path lies, whether or not that exists. */
const char *mount_holding(json_t *mounts, const char *path);

#endif
