/* Monotonic time, and how long each thread's task may wait. */
#ifndef SHORE_CORE_CLOCK_H
#define SHORE_CORE_CLOCK_H

#include <time.h>

#define CLOCK_DEFAULT_TIMEOUT 60.0

/* Seconds on CLOCK_MONOTONIC. */
double clock_now(void);

/* The longest that this thread may wait for a lock or a queue, in seconds. */
double clock_timeout(void);
void clock_set_timeout(double seconds);

/* When a wait that begins now must give up. */
struct timespec clock_deadline(void);

#endif
