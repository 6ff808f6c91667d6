/* A client's request, from its arrival to its reply. */
#ifndef SHORE_DAEMON_EXCHANGE_H
#define SHORE_DAEMON_EXCHANGE_H

#include "../network/wire.h"
#include "../wait.h"
#include "sessions.h"
#include "transfer.h"

enum exchange_state {
    EXCHANGE_QUEUED,
    EXCHANGE_RUNNING,
    EXCHANGE_PARKED
};

struct exchange {
    shore_client client; /* first, so that its callbacks find the exchange */
    struct daemon *daemon;
    struct letter request;

    /* For the thread that runs it. */
    struct session *session; /* or NULL */
    uint64_t charged;
    struct job job; /* it has no dictionary until the request has been read */
    shore_cells cells;
    struct wait wait;
    struct transfer transfer;
    shore_turn turn; /* it has come, unless the client holds the commit back */
    void *visit;     /* the router's, during an attempt */
    bool short_of_memory;
    atomic_bool answered;

    /* Under the daemon's mutex. */
    LIST_ENTRY(exchange) by_peer;
    TAILQ_ENTRY(exchange) in_line; /* in the queue, or among the parked */
    enum exchange_state state;
    unsigned waits; /* that its threads are in. It has a place among the running only if there are none */
    bool cancelled;
    pthread_cond_t mail;
    struct letter inbox[WIRE_DEPTH];
    uint64_t largest_letter;
    uint64_t expected; /* counts of follow-ups */
    uint64_t arrived;
    uint64_t collected;
};

/* Takes over the request. NULL, leaving that alone, if there is no memory for it. */
struct exchange *exchange_new(struct daemon *daemon, struct letter *request);
void exchange_destroy(struct exchange *exchange);

/* Takes memory from the budget. After SHORE_BUSY the client will be told to try again. */
shore_status exchange_charge(struct exchange *exchange, uint64_t size);
void exchange_refund(struct exchange *exchange, uint64_t size);

#endif
