/* Tells whoever runs a thread that it waits for a server, so that a daemon can let another task run meanwhile. */
#ifndef SHORE_CORE_IDLE_H
#define SHORE_CORE_IDLE_H

#include <stdbool.h>

typedef void idle_observer(void *context, bool idle);

/* For this thread. */
void idle_observe(idle_observer *observer, void *context);

/* These nest. */
void idle_begin(void);
void idle_end(void);

/* Whether this thread is between the two. */
bool idle_now(void);

#endif
