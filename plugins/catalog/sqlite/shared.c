/* The memory that all processes with the store open share. */
#include "shared.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static void initialize(struct shared *shared)
{
    pthread_mutexattr_t attributes;

    shared->sleepers = 0;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&shared->writers, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

shore_status shared_map(const shore_host *host, const char *directory, bool first, struct shared **shared,
                        int *readable)
{
    char path[PATH_MAX];
    void *memory = MAP_FAILED;

    snprintf(path, sizeof path, "%s/shared", directory);
    int file = open(path, O_RDWR | O_CLOEXEC | (first ? O_CREAT : 0), 0666);
    if (file < 0)
        return host->fail_errno(errno, "cannot open %s", path);

    /* Touching a hole on a full disk would raise SIGBUS. */
    int number = posix_fallocate(file, 0, sizeof **shared);
    if (number == 0) {
        memory = mmap(NULL, sizeof **shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        number = errno;
    }
    close(file);
    if (memory == MAP_FAILED)
        return host->fail_errno(number, "cannot map %s", path);

    *shared = memory;
    if (first)
        initialize(*shared);
    *readable = open(path, O_RDONLY | O_CLOEXEC);
    return *readable >= 0 ? SHORE_OK : host->fail_errno(errno, "cannot open %s", path);
}

void shared_unmap(struct shared *shared, int readable)
{
    if (!shared)
        return;
    munmap(shared, sizeof *shared);
    if (readable >= 0)
        close(readable);
}

void shared_announce_all(struct shared *shared, uint64_t sequence)
{
    for (size_t i = 0; i < SHARED_COUNTERS; i++)
        shared->changed[i] = sequence;
}

void shared_count_commit(struct shared *shared, bool named)
{
    if (named)
        shared->namings++;
    shared->commits++;
    if (shared->sleepers > 0)
        syscall(SYS_futex, &shared->commits, FUTEX_WAKE, INT_MAX);
}

/* A condition variable would not survive the death of a process that waits on it. */
void shared_await_commit(struct shared *shared, uint32_t seen, struct timespec deadline)
{
    shared->sleepers++;
    syscall(SYS_futex, &shared->commits, FUTEX_WAIT_BITSET, seen, &deadline, NULL, FUTEX_BITSET_MATCH_ANY);
    shared->sleepers--;
}

shore_status shared_lock_writers(const shore_host *host, struct shared *shared)
{
    struct timespec deadline = host->deadline();

    /* SQLite discards what a dead holder had begun, so there is nothing to repair. */
    int number = pthread_mutex_clocklock(&shared->writers, CLOCK_MONOTONIC, &deadline);
    if (number == EOWNERDEAD)
        number = pthread_mutex_consistent(&shared->writers);
    if (number == ETIMEDOUT)
        return host->fail(SHORE_TIMEOUT, "timed out waiting for another writer's commit; is its process stopped?");
    return number == 0 ? SHORE_OK : host->fail_errno(number, "cannot lock the catalogue");
}

void shared_unlock_writers(struct shared *shared)
{
    pthread_mutex_unlock(&shared->writers);
}
