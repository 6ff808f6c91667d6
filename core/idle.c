/* Tells whoever runs a thread that it waits for a server. */
#include "idle.h"

static _Thread_local idle_observer *own_observer;
static _Thread_local void *own_context;
static _Thread_local unsigned depth;

void idle_observe(idle_observer *observer, void *context)
{
    own_observer = observer;
    own_context = context;
}

void idle_begin(void)
{
    if (depth++ == 0 && own_observer)
        own_observer(own_context, true);
}

void idle_end(void)
{
    if (--depth == 0 && own_observer)
        own_observer(own_context, false);
}

bool idle_now(void)
{
    return depth > 0;
}
