/* Locks on single bytes of the store's file `lock`. */
#include "locks.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>
#include <unistd.h>

/* A lock cannot be waited for with a deadline, so it is polled, with pauses of this many microseconds. */
enum {
    FIRST_PAUSE = 50,
    LAST_PAUSE = 1000
};

shore_status locks_open(struct locks *locks, const shore_host *host, const char *directory)
{
    char path[PATH_MAX];

    *locks = (struct locks){
        .host = host,
        .directory = directory,
        .probe = -1,
        .maintenance = PTHREAD_MUTEX_INITIALIZER,
        .pin_mutex = PTHREAD_MUTEX_INITIALIZER,
    };
    snprintf(path, sizeof path, "%s/lock", directory);
    locks->file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (locks->file >= 0)
        locks->probe = open(path, O_RDWR | O_CLOEXEC);
    if (locks->probe < 0 && (errno == EACCES || errno == EROFS))
        return host->fail_errno(errno,
                                "even a reader must write in a store's directory, so have its owner serve it (shored "
                                "--store DIR --listen URL), or read a copy; cannot open %s",
                                path);
    return locks->probe >= 0 ? SHORE_OK : host->fail_errno(errno, "cannot open %s", path);
}

void locks_abandon(struct locks *locks)
{
    if (locks->file >= 0)
        close(locks->file);
    if (locks->probe >= 0)
        close(locks->probe);
    locks->file = locks->probe = -1;
}

static int set_lock(const struct locks *locks, short type, uint64_t first, uint64_t count)
{
    struct flock lock = {.l_type = type, .l_start = (off_t)first, .l_len = (off_t)count};

    return fcntl(locks->file, F_OFD_SETLK, &lock);
}

void locks_close(struct locks *locks)
{
    /* A child between vfork and exec shares the open file, and would keep the locks. */
    if (locks->file >= 0)
        set_lock(locks, F_UNLCK, 0, 0);
    locks_abandon(locks);
    free(locks->pins);
}

shore_status locks_take(struct locks *locks, uint64_t byte, bool exclusive, bool wait)
{
    const shore_host *host = locks->host;
    double deadline = shore_seconds(host->deadline());

    for (unsigned pause = FIRST_PAUSE; set_lock(locks, exclusive ? F_WRLCK : F_RDLCK, byte, 1) != 0;) {
        if (errno != EAGAIN && errno != EACCES)
            return host->fail_errno(errno, "cannot lock %s/lock; a store needs a file system with locks",
                                    locks->directory);
        if (!wait || host->now() > deadline)
            return host->fail(wait ? SHORE_TIMEOUT : SHORE_BUSY, "another process is still %s the store",
                              byte == LOCK_MAINTENANCE ? "compacting" : "opening");
        usleep(pause);
        pause = MIN(2 * pause, LAST_PAUSE);
    }
    return SHORE_OK;
}

void locks_drop(struct locks *locks, uint64_t byte)
{
    set_lock(locks, F_UNLCK, byte, 1);
}

/* Some byte in the range that is locked, or the end of the range. When in doubt, the first. */
static uint64_t find_locked(const struct locks *locks, uint64_t first, uint64_t count)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = (off_t)first, .l_len = (off_t)count};

    if (count == 0 || fcntl(locks->probe, F_OFD_GETLK, &lock) != 0)
        return first;
    return lock.l_type == F_UNLCK ? first + count : MAX((uint64_t)lock.l_start, first);
}

bool locks_held(const struct locks *locks, uint64_t first, uint64_t count)
{
    return find_locked(locks, first, count) < first + count;
}

shore_status locks_take_token(struct locks *locks, uint64_t *token)
{
    arc4random_buf(token, sizeof *token);
    *token = LOCK_FIRST_TOKEN + *token % (LOCK_FIRST_TOKEN - 1);
    return locks_take(locks, *token, true, false);
}

shore_status locks_take_maintenance(struct locks *locks, bool wait)
{
    struct timespec deadline = locks->host->deadline();

    int number = wait ? pthread_mutex_clocklock(&locks->maintenance, CLOCK_MONOTONIC, &deadline)
                      : pthread_mutex_trylock(&locks->maintenance);
    if (number != 0)
        return locks->host->fail(wait ? SHORE_TIMEOUT : SHORE_BUSY, "another thread is still compacting the store");

    shore_status status = locks_take(locks, LOCK_MAINTENANCE, true, wait);
    if (status != SHORE_OK)
        pthread_mutex_unlock(&locks->maintenance);
    return status;
}

void locks_drop_maintenance(struct locks *locks)
{
    locks_drop(locks, LOCK_MAINTENANCE);
    pthread_mutex_unlock(&locks->maintenance);
}

static size_t find_pin(const struct locks *locks, uint64_t sequence)
{
    size_t index = 0;

    while (index < locks->pin_count && locks->pins[index] != sequence)
        index++;
    return index;
}

/* The kernel does not count how often one open file locks a byte, so the pins of an instance's threads are listed. */
static shore_status add_pin(struct locks *locks, uint64_t sequence)
{
    uint64_t *pins = reallocarray(locks->pins, locks->pin_count + 1, sizeof *pins);
    if (!pins)
        return locks->host->fail(SHORE_NO_MEMORY, "out of memory");
    locks->pins = pins;

    shore_status status = locks_take(locks, LOCK_FIRST_PIN + sequence, false, false);
    if (status == SHORE_OK)
        pins[locks->pin_count++] = sequence;
    return status;
}

shore_status locks_pin(struct locks *locks, uint64_t sequence)
{
    pthread_mutex_lock(&locks->pin_mutex);
    shore_status status = add_pin(locks, sequence);
    pthread_mutex_unlock(&locks->pin_mutex);
    return status;
}

void locks_unpin(struct locks *locks, uint64_t sequence)
{
    pthread_mutex_lock(&locks->pin_mutex);
    size_t index = find_pin(locks, sequence);
    locks->pins[index] = locks->pins[--locks->pin_count];
    if (find_pin(locks, sequence) == locks->pin_count)
        locks_drop(locks, LOCK_FIRST_PIN + sequence);
    pthread_mutex_unlock(&locks->pin_mutex);
}

uint64_t locks_lowest_pin(const struct locks *locks, uint64_t limit)
{
    for (;;) {
        uint64_t found = find_locked(locks, LOCK_FIRST_PIN, limit) - LOCK_FIRST_PIN;
        if (found == limit)
            return limit;
        limit = found;
    }
}
