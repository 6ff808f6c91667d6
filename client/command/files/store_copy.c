/* Copies the files of a store that is in use. They may grow, shrink or vanish meanwhile, but not where the backup needs
 * them. */
#include "store_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "client/files.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/options.h"
#include "join.h"

#define LONGEST_STRETCH SHORE_MIB(256)

enum {
    POLL_MICROSECONDS = 10000
};

/* That of `memory` is only where each store makes a directory of its own. */
static bool leaves_store(json_t *backend)
{
    const char *path = json_string_value(json_object_get(backend, "path"));

    return path && (*path == '/' || strstr(path, "..")) && !options_say(backend, "plugin", "memory");
}

shore_status store_copy_check(json_t *config)
{
    const char *name;
    json_t *backend;

    if (json_object_get(json_object_get(config, "catalog"), "moved_from"))
        return fail(SHORE_BAD_CONFIG,
                    "with \"moved_from\" a copy would take over this store's cells on servers; remove it");
    json_object_foreach(json_object_get(config, "backends"), name, backend) {
        if (leaves_store(backend))
            return fail(SHORE_BAD_CONFIG,
                        "a copy would share the directory of the backend \"%s\"; make its \"path\" a name in the "
                        "store, which may be a link",
                        name);
    }
    return SHORE_OK;
}

/* What only open handles need, or what they change in place. */
static bool is_left_out(const FTSENT *entry)
{
    static const char *const patterns[] = {
        "catalog.db*", "catalog.replaced-*", "profile.db*", "*.partial", "lock", "*.lock", "shared"};
    bool found = entry->fts_level == 2 && fnmatch(PUBLISHED_FILES, entry->fts_name, 0) == 0;

    for (size_t i = 0; entry->fts_level == 1 && i < SHORE_COUNT(patterns); i++)
        found |= fnmatch(patterns[i], entry->fts_name, 0) == 0;
    return found;
}

/* Holes stay holes. Returns an errno. */
static int copy_content(int source, int target)
{
    for (off_t at = 0; (at = lseek(source, at, SEEK_DATA)) >= 0;) {
        off_t end = lseek(source, at, SEEK_HOLE);

        if (end < 0)
            break;
        if (lseek(target, at, SEEK_SET) < 0 ||
            sendfile(target, source, &at, MIN((size_t)(end - at), LONGEST_STRETCH)) < 0)
            return errno;
    }
    return errno == ENXIO && ftruncate(target, lseek(source, 0, SEEK_END)) == 0 ? 0 : errno;
}

static int copy_file(const FTSENT *entry, const char *path)
{
    AUTO_DESCRIPTOR source = open(entry->fts_path, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return errno;

    AUTO_DESCRIPTOR target =
        open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, entry->fts_statp->st_mode & ACCESSPERMS);
    return target < 0 ? errno : copy_content(source, target);
}

/* A backend's directory that was outside the store is inside the copy, where its `owner` is an empty file. */
static int copy_link(const FTSENT *entry, const char *path)
{
    char content[PATH_MAX] = "";

    if (strcmp(entry->fts_name, "owner") == 0)
        return mknod(path, S_IFREG | DEFFILEMODE, 0) == 0 ? 0 : errno;
    return readlink(entry->fts_path, content, sizeof content - 1) >= 0 && symlink(content, path) == 0 ? 0 : errno;
}

/* A link in the store itself is followed, since a backend's directory may be one. */
static int copy_entry(FTS *walk, FTSENT *entry, const char *path)
{
    switch (entry->fts_info) {
    case FTS_D:
        return mkdir(path, (entry->fts_statp->st_mode & ACCESSPERMS) | S_IRWXU) == 0 ? 0 : errno;
    case FTS_F:
        return copy_file(entry, path);
    case FTS_SL:
        return entry->fts_level == 1 ? fts_set(walk, entry, FTS_FOLLOW) : copy_link(entry, path);
    case FTS_DNR:
    case FTS_ERR:
    case FTS_NS:
        return entry->fts_errno;
    default:
        return 0;
    }
}

static shore_status copy_entries(FTS *walk, const char *store, const char *copy)
{
    for (FTSENT *entry; (errno = 0, entry = fts_read(walk));) {
        if (is_left_out(entry)) {
            fts_set(walk, entry, FTS_SKIP);
            continue;
        }

        SHORE_AUTO_FREE char *path = join(copy, "", entry->fts_path + strlen(store));
        int number = path ? copy_entry(walk, entry, path) : ENOMEM;
        if (number != 0 && number != ENOENT)
            return fail_errno(number, "cannot copy %s", entry->fts_path);
    }
    return errno == 0 ? SHORE_OK : fail_errno(errno, "cannot list %s", store);
}

static shore_status await_lock(int lock, const char *path, double timeout)
{
    double deadline = clock_now() + timeout;

    while (flock(lock, LOCK_SH | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            return fail_errno(errno, "cannot lock %s", path);
        if (clock_now() >= deadline)
            return fail(SHORE_TIMEOUT, "another process has kept %s locked for %g s", path, timeout);
        usleep(POLL_MICROSECONDS);
    }
    return SHORE_OK;
}

shore_status store_copy(const char *store, const char *copy, double timeout)
{
    SHORE_AUTO_FREE char *lock_path = join(store, "/", "backup.lock");
    if (!lock_path)
        return fail_memory();

    AUTO_DESCRIPTOR lock = open(lock_path, O_RDONLY | O_CLOEXEC);
    shore_status status =
        lock >= 0 ? await_lock(lock, lock_path, timeout) : fail_errno(errno, "cannot open %s", lock_path);
    if (status != SHORE_OK)
        return status;

    FTS *walk = fts_open((char *[]){(char *)store, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return fail_errno(errno, "cannot list %s", store);
    status = copy_entries(walk, store, copy);
    fts_close(walk);
    return status;
}
