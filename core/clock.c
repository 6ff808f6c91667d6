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
    return shore_timespec(clock_now() + timeout);
}
