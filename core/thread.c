/* Threads and locks as a library must use them. */
#include "thread.h"

#include <errno.h>
#include <signal.h>

#include "error.h"

shore_status thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    sigset_t all;
    sigset_t before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int number = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (number != 0)
        return fail_errno(number, "cannot start the thread %s", name);

    pthread_setname_np(*thread, name);
    return SHORE_OK;
}

bool thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, struct timespec deadline)
{
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &deadline) != ETIMEDOUT;
}
