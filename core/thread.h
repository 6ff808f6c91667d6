/* Threads and locks as a library must use them. */
#ifndef SHORE_CORE_THREAD_H
#define SHORE_CORE_THREAD_H

#include <pthread.h>

#include <shore/plugin.h>

/* Holds a mutex to the end of the scope. */
#define SCOPED_LOCK(mutex)                                                            \
    __attribute__((cleanup(thread_unlock), unused)) pthread_mutex_t *held_ = (mutex); \
    pthread_mutex_lock(held_)

static inline void thread_unlock(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Starts a thread that takes none of the application's signals. */
shore_status thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* Waits for a condition until a time on CLOCK_MONOTONIC. False if that time has passed. */
bool thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, struct timespec deadline);

#endif
