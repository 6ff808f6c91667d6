/* The names that this daemon's tasks are changing. A unit that is held stays this daemon's, even while it does not
 * exist. Thread-safe.
 *
 * The first to take a name has it alone, until it settles the hold or releases it. From then on tasks share it.
 */
#ifndef SHORE_P2P_HOLDS_H
#define SHORE_P2P_HOLDS_H

#include "cluster.h"

#define AUTO_HOLD __attribute__((cleanup(hold_release))) struct hold

struct hold;

/* NULL if memory ran out. */
struct holds *holds_new(struct cluster *cluster);
void holds_destroy(struct holds *holds);

/* Waits while another has the name alone. */
shore_status hold_take(struct holds *holds, const char *name, double until, struct hold **hold);

/* *hold may be NULL, and is so afterwards. */
void hold_release(struct hold **hold);

/* Says that the unit is this daemon's. */
void hold_settle(struct hold *hold);
bool hold_is_settled(struct hold *hold);

/* Has a settled hold alone: lets no task take it, and waits for those that have. Its release ends that. */
shore_status hold_freeze(struct hold *hold, double until);

/* A claim begins before the peers are asked. It is won, and the hold settled, unless it has yielded since. */
void hold_claim(struct hold *hold);
bool hold_win(struct hold *hold);

enum verdict {
    VERDICT_FREE,
    VERDICT_OWNED,
    VERDICT_UNDECIDED
};

/* Answers a peer's claim. If that `prevails`, this daemon's own yields to it. */
enum verdict holds_contest(struct holds *holds, const char *name, bool prevails);

/* With NULL, whether any is held. */
bool holds_have(struct holds *holds, const char *name);

#endif
