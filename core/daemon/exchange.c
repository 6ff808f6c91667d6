/* A client's request, from its arrival to its reply. */
#include "exchange.h"

#include <inttypes.h>
#include <sys/param.h>

#include "../error.h"

/* For the exchange itself, its header and its thread's stack; and for what libzmq keeps with a small frame. */
#define COST_OF_EXCHANGE SHORE_KIB(32)
#define COST_OF_FRAME SHORE_KIB(8)

/* A share of the memory is kept for small tasks, so that large ones which stall cannot keep everybody out. */
#define LARGEST_SMALL_TASK SHORE_MIB(2)
#define RESERVED_SHARE 8

static uint64_t reserve_beside(const struct budget *budget, uint64_t task_size)
{
    return task_size > LARGEST_SMALL_TASK ? budget->size / RESERVED_SHARE : 0;
}

struct exchange *exchange_new(struct daemon *daemon, struct letter *request)
{
    uint64_t cost = COST_OF_EXCHANGE + request->size;

    for (const shore_frame *frame = request->message.frames; frame; frame = frame->next)
        cost += COST_OF_FRAME;
    if (!budget_take(&daemon->tasks, cost, reserve_beside(&daemon->tasks, cost)))
        return NULL;

    struct exchange *exchange = calloc(1, sizeof *exchange);
    if (!exchange) {
        budget_give(&daemon->tasks, cost);
        return NULL;
    }
    exchange->daemon = daemon;
    exchange->request = letter_take(request);
    exchange->charged = cost;
    pthread_cond_init(&exchange->mail, NULL);
    return exchange;
}

void exchange_destroy(struct exchange *exchange)
{
    for (size_t i = 0; i < WIRE_DEPTH; i++)
        letter_close(&exchange->inbox[i]);
    letter_close(&exchange->request);
    json_decref(exchange->client.rights);
    json_decref(exchange->job.dictionary);
    json_decref(exchange->job.reply);
    free((void *)exchange->job.runs);
    session_leave(exchange->daemon, exchange->session, false);
    budget_give(&exchange->daemon->tasks, exchange->charged);
    free(exchange);
}

shore_status exchange_charge(struct exchange *exchange, uint64_t size)
{
    struct budget *budget = &exchange->daemon->tasks;
    uint64_t total = exchange->charged + MIN(size, SHORE_ROW_LIMIT);
    uint64_t reserve = reserve_beside(budget, total);

    if (total > budget->size - reserve)
        return fail(SHORE_TOO_LARGE,
                    "the task needs %" PRIu64 " MiB of the daemon's memory, but may have %" PRIu64
                    "; raise \"daemon.memory\"",
                    total / SHORE_MIB(1), (budget->size - reserve) / SHORE_MIB(1));
    if (!budget_take(budget, size, reserve)) {
        exchange->short_of_memory = true;
        return fail(SHORE_BUSY, "the daemon is short of memory");
    }
    exchange->charged += size;
    return SHORE_OK;
}

void exchange_refund(struct exchange *exchange, uint64_t size)
{
    budget_give(&exchange->daemon->tasks, size);
    exchange->charged -= size;
}
