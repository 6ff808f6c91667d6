/* The daemon's threads. A worker runs the task that it has received itself, which saves a hand-over, and makes sure
 * that another is left to receive. One more thread watches for commits and for clients that are gone. */
#include "workers.h"

#include "../clock.h"
#include "../error.h"
#include "../idle.h"
#include "../thread.h"
#include "greeting.h"
#include "reception.h"
#include "scheduler.h"
#include "task.h"

/* In seconds. */
#define IDLE_PERIOD 1.0
#define SWEEP_PERIOD 1.0
#define WAIT_RESOLUTION 0.05
#define STOP_GRACE 10.0
#define STOP_POLL 0.01

static void *work(void *argument);

/* False if the worker is to stay. */
static bool count_out(struct daemon *daemon, bool only_if_spare)
{
    SHORE_LOCKED(&daemon->mutex);

    if (only_if_spare && !daemon->stopped && daemon->threads - daemon->occupied <= daemon->settings.workers)
        return false;
    daemon->threads--;
    pthread_cond_broadcast(&daemon->changed);
    return true;
}

/* It has been counted already. */
static shore_status start_worker(struct daemon *daemon)
{
    pthread_t thread;

    shore_status status = thread_start(&thread, "shore-worker", work, daemon);
    if (status == SHORE_OK)
        pthread_detach(thread);
    else
        count_out(daemon, false);
    return status;
}

static void run(struct exchange *exchange)
{
    bool early = false;

    idle_observe((struct idle_observer){scheduler_note_idle, exchange});
    if (letter_is(&exchange->request, "task"))
        early = task_run(exchange);
    else if (letter_is(&exchange->request, "hello"))
        greeting_hello(exchange);
    else if (letter_is(&exchange->request, "question"))
        routing_answer(exchange);
    else
        greeting_goodbye(exchange);
    idle_observe((struct idle_observer){0});

    if (early)
        scheduler_park(exchange);
    else
        scheduler_finish(exchange);
}

static void *work(void *argument)
{
    struct daemon *daemon = argument;
    double busy_at = clock_now();

    for (;;) {
        bool alone = false;
        struct exchange *exchange = scheduler_next(daemon, &alone);

        if (exchange) {
            if (alone && start_worker(daemon) != SHORE_OK)
                daemon->host->log(daemon->host, SHORE_LOG_WARNING, "%s", error_message());
            run(exchange);
            busy_at = clock_now();
        } else if (daemon->stopped || !reception_serve(daemon)) {
            if ((daemon->stopped || clock_now() > busy_at + IDLE_PERIOD) && count_out(daemon, true))
                return NULL;
            daemon->networks.message.await(daemon_network(daemon), IDLE_PERIOD);
        }
    }
}

static void await_parking(struct daemon *daemon, double until)
{
    SHORE_LOCKED(&daemon->mutex);

    if (TAILQ_EMPTY(&daemon->parked) && !daemon->stopping)
        thread_wait_until(&daemon->changed, &daemon->mutex, shore_timespec(until));
}

static void *watch(void *argument)
{
    struct daemon *daemon = argument;
    double sweep_at = clock_now() + SWEEP_PERIOD;

    while (!daemon->stopping) {
        uint32_t commits = wait_commits(daemon->engine);

        if (scheduler_rouse(daemon, commits))
            wait_sleep(daemon->engine, commits, clock_now() + WAIT_RESOLUTION);
        else
            await_parking(daemon, sweep_at);

        if (clock_now() >= sweep_at) {
            scheduler_sweep(daemon, SWEEP_ORPHANS);
            sessions_sweep(daemon, false);
            sweep_at = clock_now() + SWEEP_PERIOD;
        }
    }
    return NULL;
}

shore_status workers_start(struct daemon *daemon)
{
    shore_status status = thread_start(&daemon->watcher, "shore-watcher", watch, daemon);
    if (status != SHORE_OK)
        return status;

    daemon->threads = 1;
    status = start_worker(daemon);
    if (status != SHORE_OK)
        workers_stop(daemon);
    return status;
}

/* Waits a moment for that. */
static bool exchanges_are_over(struct daemon *daemon)
{
    SHORE_LOCKED(&daemon->mutex);

    if (daemon->exchange_count > 0)
        thread_wait_until(&daemon->changed, &daemon->mutex, shore_timespec(clock_now() + STOP_POLL));
    return daemon->exchange_count == 0;
}

static void await_exchanges(struct daemon *daemon)
{
    double deadline = clock_now() + STOP_GRACE;

    do {
        scheduler_sweep(daemon, SWEEP_IDLE);
    } while (!exchanges_are_over(daemon) && clock_now() < deadline);
    daemon->stopped = true;
}

static void await_threads(struct daemon *daemon)
{
    SHORE_LOCKED(&daemon->mutex);

    while (daemon->threads > 0) {
        daemon->networks.message.wake(daemon_network(daemon));
        thread_wait_until(&daemon->changed, &daemon->mutex, shore_timespec(clock_now() + STOP_POLL));
    }
}

void workers_stop(struct daemon *daemon)
{
    pthread_mutex_lock(&daemon->mutex);
    daemon->stopping = true;
    pthread_cond_broadcast(&daemon->changed);
    pthread_mutex_unlock(&daemon->mutex);
    pthread_join(daemon->watcher, NULL);

    await_exchanges(daemon);
    scheduler_sweep(daemon, SWEEP_ALL);
    await_threads(daemon);
    sessions_sweep(daemon, true);
}
