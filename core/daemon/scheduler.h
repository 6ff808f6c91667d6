/* Decides which exchanges run. Only settings.workers do at once; one that waits for its client, a server or a commit is
 * not among them, so it does not stall the rest. All functions take the daemon's mutex. */
#ifndef SHORE_DAEMON_SCHEDULER_H
#define SHORE_DAEMON_SCHEDULER_H

#include "exchange.h"

/* Queues a new exchange. False if the daemon is stopping, or the connection has too many. */
bool scheduler_admit(struct exchange *exchange);

/* The next to run, if there is room. *alone says that no other thread is left to receive, and counts a new one. */
struct exchange *scheduler_next(struct daemon *daemon, bool *alone);

/* These end a run. */
void scheduler_park(struct exchange *exchange);
void scheduler_finish(struct exchange *exchange);

/* The idle_observer of an exchange's threads. */
void scheduler_note_idle(void *exchange, bool idle);

/* Lets one more follow-up of at most that size arrive. */
void scheduler_expect(struct exchange *exchange, uint64_t size);
/* Waits for the next follow-up. Fails if the client is silent for too long. */
shore_status scheduler_collect(struct exchange *exchange, struct letter *letter);

/* These are about the exchange that the letter names. A follow-up is taken over, or else cancels the exchange. */
void scheduler_deliver(struct daemon *daemon, struct letter *letter);
void scheduler_cancel(struct daemon *daemon, const struct letter *letter);
/* "queued", "working" or "unknown". */
const char *scheduler_state(struct daemon *daemon, const struct letter *letter);

/* Queues the parked exchanges whose wait is over. False if none is left. */
bool scheduler_rouse(struct daemon *daemon, uint32_t commits);

/* Cancels the exchanges whose connections are gone; or those too that are not running; or all. */
enum sweep {
    SWEEP_ORPHANS,
    SWEEP_IDLE,
    SWEEP_ALL
};
void scheduler_sweep(struct daemon *daemon, enum sweep sweep);

#endif
