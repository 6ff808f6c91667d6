/* A store's own directory in the host's shared memory. */
#include "ram.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

/* Anyone may create names in /dev/shm, and so could lie in wait for a store's cells. */
static bool is_trusted(const struct stat *found, const struct stat *store)
{
    bool of_group = (store->st_mode & S_IWGRP) && found->st_gid == store->st_gid;

    return S_ISDIR(found->st_mode) &&
           (found->st_uid == geteuid() || found->st_uid == store->st_uid || of_group || (store->st_mode & S_IWOTH));
}

shore_status ram_directory(const shore_host *host, const char *parent, const char *purpose, char path[PATH_MAX])
{
    struct stat store;
    struct stat found;

    if (stat(host->store, &store) != 0)
        return host->fail_errno(errno, "cannot look at %s", host->store);
    uint64_t key[] = {store.st_dev, store.st_ino, XXH3_64bits(purpose, strlen(purpose))};
    snprintf(path, PATH_MAX, "%s/shore-%016" PRIx64, parent, XXH3_64bits(key, sizeof key));

    if (mkdir(path, S_IRWXU) == 0) {
        bool same_group = chown(path, geteuid() == 0 ? store.st_uid : geteuid(), store.st_gid) == 0;
        chmod(path, store.st_mode & (same_group ? ALLPERMS : S_IRWXU));
    } else if (errno != EEXIST) {
        return host->fail_errno(errno, "cannot create the directory %s", path);
    }
    if (lstat(path, &found) != 0)
        return host->fail_errno(errno, "cannot look at %s", path);
    return is_trusted(&found, &store) ? SHORE_OK : host->fail(SHORE_DENIED, "%s belongs to another user", path);
}
