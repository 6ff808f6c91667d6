/* A file that is being written, and that gets its name only once it is whole and on the disk. */
#include "target.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "paths.h"
#include "signals.h"

static shore_status refuse_existing(void)
{
    return fail(SHORE_EXISTS, "the file exists; --overwrite replaces it");
}

static shore_status check_replaceable(const struct target *target)
{
    struct stat existing;

    if (lstat(target->path, &existing) != 0)
        return errno == ENOENT ? SHORE_OK : fail_errno(errno, "cannot create it");
    if (!S_ISREG(existing.st_mode) && !S_ISLNK(existing.st_mode))
        return fail(SHORE_EXISTS, "it exists, and is not a regular file");
    return target->overwrite ? SHORE_OK : refuse_existing();
}

/* An unnamed file leaves nothing behind even after kill -9. NFS and Lustre have none, and get the hidden name. */
static shore_status create(struct target *target, const char *directory, bool named)
{
    uint64_t unique = 0;

    if (getentropy(&unique, sizeof unique) != 0 ||
        asprintf(&target->temporary, "%s/.shore-%016" PRIx64 ".partial", directory, unique) < 0) {
        target->temporary = NULL;
        return fail_errno(errno, "cannot name a temporary file");
    }

    signals_remove_on_interrupt(target->temporary);
    int descriptor = named ? -1 : open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, DEFFILEMODE);
    if (descriptor < 0) {
        descriptor = open(target->temporary, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, DEFFILEMODE);
        target->has_temporary_name = descriptor >= 0;
    }
    if (descriptor < 0)
        return fail_errno(errno, "cannot create a file in %s", directory);

    snprintf(target->descriptor_path, sizeof target->descriptor_path, "/proc/self/fd/%d", descriptor);
    target->file = (shore_file){target->descriptor_path, descriptor};
    return SHORE_OK;
}

shore_status target_open(struct target *target, const char *path, bool overwrite, bool named)
{
    if (!path) {
        target->file = (shore_file){"/dev/stdout", STDOUT_FILENO};
        return isatty(STDOUT_FILENO) ? fail(SHORE_INVALID, "it is a terminal; name a file") : SHORE_OK;
    }

    target->path = path;
    target->overwrite = overwrite;
    shore_status status = check_replaceable(target);
    if (status != SHORE_OK)
        return status;

    SHORE_AUTO_FREE char *copy = strdup(path);
    return copy ? create(target, dirname(copy), named) : fail_memory();
}

static int rename_into_place(const struct target *target)
{
    if (target->overwrite)
        return rename(target->temporary, target->path);
    if (renameat2(AT_FDCWD, target->temporary, AT_FDCWD, target->path, RENAME_NOREPLACE) == 0)
        return 0;

    /* NFS cannot rename without replacing. */
    return errno == EINVAL ? link(target->temporary, target->path) : -1;
}

shore_status target_publish(struct target *target)
{
    if (!target->path)
        return SHORE_OK;
    if (fsync(target->file.descriptor) != 0)
        return fail_errno(errno, "cannot write it");

    if (!target->has_temporary_name &&
        linkat(AT_FDCWD, target->descriptor_path, AT_FDCWD, target->temporary, AT_SYMLINK_FOLLOW) != 0)
        return fail_errno(errno, "cannot name it");
    target->has_temporary_name = true;

    if (rename_into_place(target) != 0)
        return errno == EEXIST ? refuse_existing() : fail_errno(errno, "cannot name it");
    return path_sync_name(target->path);
}

void target_close(struct target *target)
{
    if (target->has_temporary_name)
        unlink(target->temporary);
    if (target->path && target->file.path)
        close(target->file.descriptor);
    signals_remove_on_interrupt(NULL);
    free(target->temporary);
}
