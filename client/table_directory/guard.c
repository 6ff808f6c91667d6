/* Opens and locks a directory's guard. */
#include "guard.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/join.h"
#include "core/clock.h"
#include "core/error.h"

enum {
    FIRST_PAUSE_MICROSECONDS = 50,
    LONGEST_PAUSE_MICROSECONDS = 2000
};

/* The blocks are allocated now, since a full disk would later kill the process that writes to the mapping. */
static int allocate(int descriptor)
{
    struct stat facts;

    if (fstat(descriptor, &facts) != 0)
        return errno;
    return facts.st_size >= GUARD_SIZE && facts.st_blocks > 0 ? 0 : posix_fallocate(descriptor, 0, GUARD_SIZE);
}

shore_status guard_open(const char *directory, int *descriptor)
{
    SHORE_AUTO_FREE char *path = join(directory, "/", TABLE_GUARD);

    *descriptor = -1;
    if (!path)
        return fail_memory();
    if (faccessat(AT_FDCWD, directory, W_OK, AT_EACCESS) != 0)
        return fail_errno(errno, "cannot write in %s", directory);

    int file = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE);
    if (file < 0)
        return fail_errno(errno, "cannot open %s", path);
    int number = allocate(file);
    if (number) {
        close(file);
        return fail_errno(number, "cannot write %s", path);
    }
    *descriptor = file;
    return SHORE_OK;
}

/* It polls, since a wait in the kernel can only be cut short by a signal, and those are the application's. */
shore_status guard_lock(int descriptor, enum guard_lock lock, short type, double seconds)
{
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = lock, .l_len = 1};
    double deadline = clock_now() + seconds;

    for (useconds_t pause = FIRST_PAUSE_MICROSECONDS; fcntl(descriptor, F_OFD_SETLK, &range) != 0;
         pause = MIN(2 * pause, LONGEST_PAUSE_MICROSECONDS)) {
        if (errno != EAGAIN && errno != EACCES && errno != EINTR)
            return fail_errno(errno, "cannot lock " TABLE_GUARD);
        if (clock_now() >= deadline)
            return fail(SHORE_TIMEOUT, "another process has kept " TABLE_GUARD " locked for %g s", seconds);
        usleep(pause);
    }
    return SHORE_OK;
}

static bool was_replaced(const char *directory, int descriptor)
{
    SHORE_AUTO_FREE char *path = join(directory, "/", TABLE_GUARD);
    struct stat held;
    struct stat named;

    if (!path || fstat(descriptor, &held) != 0)
        return false;
    return stat(path, &named) == 0 ? named.st_ino != held.st_ino : errno == ENOENT;
}

shore_status guard_hold(const char *directory, int *descriptor)
{
    do {
        guard_release(descriptor);
        shore_status status = guard_open(directory, descriptor);
        if (status != SHORE_OK)
            return status;
        status = guard_lock(*descriptor, GUARD_BRIEF, F_WRLCK, CLOCK_DEFAULT_TIMEOUT);
        if (status != SHORE_OK)
            return fail(status, "%s: %s", directory, error_message());
    } while (was_replaced(directory, *descriptor));
    return SHORE_OK;
}

/* Closing alone would leave the lock to a child that another thread has forked meanwhile. */
void guard_release(int *descriptor)
{
    if (*descriptor < 0)
        return;
    guard_lock(*descriptor, GUARD_BRIEF, F_UNLCK, 0);
    close(*descriptor);
    *descriptor = -1;
}

bool guard_is_shared(int descriptor)
{
    struct stat facts;

    return fstat(descriptor, &facts) == 0 && facts.st_nlink > 1;
}

shore_status guard_renew(const char *directory, int *descriptor)
{
    SHORE_AUTO_FREE char *path = join(directory, "/", TABLE_GUARD);

    if (!path)
        return fail_memory();
    return unlink(path) == 0 ? guard_hold(directory, descriptor) : fail_errno(errno, "cannot replace %s", path);
}
