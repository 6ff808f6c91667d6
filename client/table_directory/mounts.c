/* The file systems that are mounted on this host. */
#include "mounts.h"

#include <errno.h>
#include <mntent.h>

#include "core/error.h"

#define MOUNT_TABLE "/proc/self/mounts"

static const char *const virtual_types[] = {"autofs",  "binfmt_misc", "bpf",       "cgroup",   "cgroup2", "configfs",
                                            "debugfs", "devpts",      "devtmpfs",  "efivarfs", "fusectl", "hugetlbfs",
                                            "mqueue",  "nfsd",        "nsfs",      "proc",     "pstore",  "rpc_pipefs",
                                            "sysfs",   "securityfs",  "selinuxfs", "tracefs",  NULL};

static const char *const remote_types[] = {"9p",     "afs", "beegfs", "ceph",  "cifs", "fuse",   "gpfs",
                                           "lustre", "nfs", "nfs4",   "panfs", "smb3", "wekafs", NULL};

/* What follows a dot is a subtype, as in fuse.sshfs. */
static bool is_one_of(const char *type, const char *const *types)
{
    size_t length = strcspn(type, ".");

    while (*types && (strlen(*types) != length || strncmp(*types, type, length) != 0))
        types++;
    return *types;
}

static enum mount_kind kind_of(const char *type)
{
    if (is_one_of(type, virtual_types))
        return MOUNT_VIRTUAL;
    return is_one_of(type, remote_types) ? MOUNT_REMOTE : MOUNT_LOCAL;
}

/* In a chroot the table lacks "/". A later entry covers an earlier one at the same place. */
shore_status mounts_read(json_t **mounts)
{
    FILE *table = setmntent(MOUNT_TABLE, "re");
    if (!table)
        return fail_errno(errno, "cannot read " MOUNT_TABLE);

    *mounts = json_pack("{si}", "/", MOUNT_LOCAL);
    int failed = !*mounts;
    for (const struct mntent *entry; !failed && (entry = getmntent(table));)
        failed = json_object_set_new_nocheck(*mounts, entry->mnt_dir, json_integer(kind_of(entry->mnt_type)));
    endmntent(table);
    return failed ? fail_memory() : SHORE_OK;
}

const char *mount_holding(json_t *mounts, const char *path)
{
    const char *deepest = "/";
    const char *point;
    json_t *kind;

    json_object_foreach(mounts, point, kind) {
        size_t length = strlen(point);
        if (length > strlen(deepest) && strncmp(path, point, length) == 0 && (path[length] == '/' || !path[length]))
            deepest = point;
    }
    return deepest;
}
