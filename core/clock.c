/* Monotonic time, and how long each thread's task may wait. */
#include "clock.h"

#include <shore/plugin.h>

static _Thread_local double timeout = CLOCK_DEFAULT_TIMEOUT;

double clock_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return shore_seconds(now);
}

struct timespec clock_timespec(double seconds)
{
    time_t whole = (time_t)seconds;

    return (struct timespec){.tv_sec = whole, .tv_nsec = (long)((seconds - (double)whole) * 1e9)};
}

double clock_timeout(void)
{
    return timeout;
}

void clock_set_timeout(double seconds)
{
    timeout = seconds;
}

struct timespec clock_deadline(void)
{
    return clock_timespec(clock_now() + timeout);
}
