/* Threads and locks as a library must use them. */
#ifndef SHORE_CORE_THREAD_H
#define SHORE_CORE_THREAD_H

#include <pthread.h>

#include <shore/plugin.h>

/* Starts a thread that takes none of the application's signals. */
shore_status thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* Waits for a condition until a time on CLOCK_MONOTONIC. False if that time has passed. */
bool thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, struct timespec deadline);

#endif
