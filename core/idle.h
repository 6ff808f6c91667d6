/* Tells whoever runs a thread that it waits for a server, so that a daemon can let another task run meanwhile. */
#ifndef SHORE_CORE_IDLE_H
#define SHORE_CORE_IDLE_H

#include <stdbool.h>

struct idle_observer {
    void (*note)(void *context, bool idle); /* NULL: there is none */
    void *context;
};

/* Each thread has its own. A thread that works for another's task takes that one's. */
struct idle_observer idle_observer(void);
void idle_observe(struct idle_observer observer);

/* These nest. */
void idle_begin(void);
void idle_end(void);

#endif
