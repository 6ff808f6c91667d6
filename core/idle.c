/* Tells whoever runs a thread that it waits for a server. */
#include "idle.h"

static _Thread_local struct idle_observer own;
static _Thread_local unsigned depth;

struct idle_observer idle_observer(void)
{
    return own;
}

void idle_observe(struct idle_observer observer)
{
    own = observer;
}

void idle_begin(void)
{
    if (depth++ == 0 && own.note)
        own.note(own.context, true);
}

void idle_end(void)
{
    if (--depth == 0 && own.note)
        own.note(own.context, false);
}
