/* Preloaded into a process, it stops at each write and sync until tests/disks.py has looked at the files. It sends the
 * descriptor of a sync, or -1, through the socket whose number is $SHORE_PAUSES. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void pause_at(int synced)
{
    const char *number = getenv("SHORE_PAUSES");
    int observer = number ? (int)strtol(number, NULL, 10) : -1;
    char answer;

    if (write(observer, &synced, sizeof synced) != sizeof synced || read(observer, &answer, 1) != 1)
        _exit(EXIT_FAILURE);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
ssize_t pwrite64(int file, const void *data, size_t size, off64_t offset)
{
    pthread_mutex_lock(&mutex);
    pause_at(-1);
    ssize_t written = syscall(SYS_pwrite64, file, data, size, offset);
    pthread_mutex_unlock(&mutex);
    return written;
}

/* Only the simulated disk is synced. */
int fsync(int file)
{
    pthread_mutex_lock(&mutex);
    pause_at(file);
    pthread_mutex_unlock(&mutex);
    return 0;
}

int fdatasync(int file)
{
    return fsync(file);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
