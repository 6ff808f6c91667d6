/* Is preloaded with ThreadSanitizer, and tells it what GCC 12's runtime cannot see for itself. */
#include <dlfcn.h>
#include <errno.h>
#include <jansson.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <unistd.h>

enum {
    PAUSE_US = 100
};

void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);

static bool pause_before(clockid_t clock, const struct timespec *deadline)
{
    struct timespec now;

    usleep(PAUSE_US);
    clock_gettime(clock, &now);
    return now.tv_sec < deadline->tv_sec || (now.tv_sec == deadline->tv_sec && now.tv_nsec < deadline->tv_nsec);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the libraries' own names */

/* It does not intercept these two, so they are made of calls that it does. */

int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock, const struct timespec *deadline)
{
    int number;

    while ((number = pthread_mutex_trylock(mutex)) == EBUSY) {
        if (!pause_before(clock, deadline))
            return ETIMEDOUT;
    }
    return number;
}

int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
    while (sem_trywait(semaphore) != 0) {
        if (!pause_before(clock, deadline)) {
            errno = ETIMEDOUT;
            return -1;
        }
    }
    return 0;
}

/* The last reference is given up after all others, but by atomics within the library. */
void json_delete(json_t *value)
{
    static void (*_Atomic original)(json_t *);

    if (!original)
        original = (void (*)(json_t *))dlsym(dlopen("libjansson.so.4", RTLD_NOW), "json_delete");
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    original(value);
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
