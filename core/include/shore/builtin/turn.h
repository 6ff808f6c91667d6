/* Lets a put write its cells while an earlier one is under way, and still be committed after it. */
#ifndef SHORE_TURN_H
#define SHORE_TURN_H

#include <stdbool.h>

#include <shore/types.h>

typedef struct shore_turn shore_turn;
struct shore_turn {
    /* Succeeds once the put may change the store. After a failure it must end, and change nothing. */
    shore_status (*await)(shore_turn *turn);
    bool come; /* `await` has succeeded */
};

/* `turn` is NULL for a put that waits for no other. */
static inline bool shore_turn_has_come(const shore_turn *turn)
{
    return !turn || turn->come;
}

static inline shore_status shore_await_turn(shore_turn *turn)
{
    return shore_turn_has_come(turn) ? SHORE_OK : turn->await(turn);
}

#endif
