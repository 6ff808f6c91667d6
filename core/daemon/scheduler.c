/* Decides which exchanges run. */
#include "scheduler.h"

#include <sys/param.h>

#include "../clock.h"
#include "../error.h"
#include "../thread.h"

/* Each may have its go-ahead, its pieces and its reply on the way, and none of those may be dropped. */
enum {
    MOST_PER_CONNECTION = SHORE_MIN_UNREAD / (WIRE_DEPTH + 2)
};

/* Seconds for which a task waits for its client, however long its timeout. */
#define MOST_PATIENCE 60.0

static const shore_peer *peer_of(const struct exchange *exchange)
{
    return &exchange->request.message.peer;
}

static bool is_from(const struct exchange *exchange, const shore_peer *peer)
{
    return memcmp(peer_of(exchange), peer, sizeof *peer) == 0;
}

static struct exchange *find(struct daemon *daemon, const struct letter *letter)
{
    struct exchange *exchange;

    LIST_FOREACH(exchange, &daemon->by_peer[letter->message.peer.hash % DAEMON_BUCKETS], by_peer) {
        if (exchange->request.id == letter->id && is_from(exchange, &letter->message.peer))
            break;
    }
    return exchange;
}

static bool has_room(const struct daemon *daemon)
{
    return daemon->running + daemon->resuming < daemon->settings.workers;
}

/* For a thread that will not look at the queue itself. */
static void call_worker(struct daemon *daemon)
{
    if (!TAILQ_EMPTY(&daemon->queue) && has_room(daemon))
        daemon->networks.message.wake(daemon_network(daemon));
}

static void enqueue(struct exchange *exchange)
{
    exchange->state = EXCHANGE_QUEUED;
    TAILQ_INSERT_TAIL(&exchange->daemon->queue, exchange, in_line);
}

static void vacate(struct daemon *daemon)
{
    daemon->running--;
    if (daemon->resuming > 0)
        pthread_cond_signal(&daemon->vacancy);
}

static void delist(struct exchange *exchange)
{
    struct daemon *daemon = exchange->daemon;

    LIST_REMOVE(exchange, by_peer);
    daemon->exchange_count--;
    if (daemon->stopping)
        pthread_cond_broadcast(&daemon->changed);
}

bool scheduler_admit(struct exchange *exchange)
{
    struct daemon *daemon = exchange->daemon;
    size_t bucket = peer_of(exchange)->hash % DAEMON_BUCKETS;
    const struct exchange *other;
    size_t count = 0;
    SHORE_LOCKED(&daemon->mutex);

    LIST_FOREACH(other, &daemon->by_peer[bucket], by_peer)
        count += is_from(other, peer_of(exchange));
    if (daemon->stopping || count >= MOST_PER_CONNECTION)
        return false;

    LIST_INSERT_HEAD(&daemon->by_peer[bucket], exchange, by_peer);
    daemon->exchange_count++;
    enqueue(exchange);
    return true;
}

struct exchange *scheduler_next(struct daemon *daemon, bool *alone)
{
    SHORE_LOCKED(&daemon->mutex);

    struct exchange *exchange = has_room(daemon) ? TAILQ_FIRST(&daemon->queue) : NULL;
    if (!exchange)
        return NULL;

    TAILQ_REMOVE(&daemon->queue, exchange, in_line);
    exchange->state = EXCHANGE_RUNNING;
    daemon->running++;
    *alone = ++daemon->occupied == daemon->threads;
    daemon->threads += *alone;
    call_worker(daemon);
    return exchange;
}

void scheduler_park(struct exchange *exchange)
{
    struct daemon *daemon = exchange->daemon;

    pthread_mutex_lock(&daemon->mutex);
    bool over = exchange->cancelled || daemon->stopping;
    if (!over) {
        vacate(daemon);
        daemon->occupied--;
        exchange->state = EXCHANGE_PARKED;
        TAILQ_INSERT_TAIL(&daemon->parked, exchange, in_line);
        pthread_cond_broadcast(&daemon->changed);
    }
    pthread_mutex_unlock(&daemon->mutex);

    /* The watcher may have seen a commit since the attempt began. */
    if (over)
        scheduler_finish(exchange);
    else
        scheduler_rouse(daemon, wait_commits(daemon->engine));
}

void scheduler_finish(struct exchange *exchange)
{
    struct daemon *daemon = exchange->daemon;

    pthread_mutex_lock(&daemon->mutex);
    vacate(daemon);
    daemon->occupied--;
    delist(exchange);
    pthread_mutex_unlock(&daemon->mutex);
    exchange_destroy(exchange);
}

static void begin_waiting(struct exchange *exchange)
{
    if (exchange->waits++ > 0)
        return;
    vacate(exchange->daemon);
    call_worker(exchange->daemon);
}

static void end_waiting(struct exchange *exchange)
{
    if (--exchange->waits == 0)
        exchange->daemon->running++;
}

/* It does not wait for a place again, since it may hold what those that run are waiting for. */
void scheduler_note_idle(void *exchange, bool idle)
{
    SHORE_LOCKED(&((struct exchange *)exchange)->daemon->mutex);

    (idle ? begin_waiting : end_waiting)(exchange);
}

void scheduler_expect(struct exchange *exchange, uint64_t size)
{
    SHORE_LOCKED(&exchange->daemon->mutex);

    exchange->largest_letter = size;
    exchange->expected++;
}

static bool must_wait(const struct exchange *exchange)
{
    return exchange->collected == exchange->arrived && !exchange->cancelled;
}

/* A task that also waits for something else needs no place to go on. */
static void wait_for_mail(struct exchange *exchange)
{
    struct daemon *daemon = exchange->daemon;
    struct timespec deadline =
        shore_timespec(clock_now() + MIN(MAX(clock_timeout(), WIRE_LEAST_PATIENCE), MOST_PATIENCE));

    begin_waiting(exchange);
    while (must_wait(exchange) && thread_wait_until(&exchange->mail, &daemon->mutex, deadline))
        continue;

    daemon->resuming++;
    while (exchange->waits == 1 && daemon->running >= daemon->settings.workers && !must_wait(exchange) &&
           !exchange->cancelled && thread_wait_until(&daemon->vacancy, &daemon->mutex, deadline))
        continue;
    daemon->resuming--;
    end_waiting(exchange);
}

shore_status scheduler_collect(struct exchange *exchange, struct letter *letter)
{
    SHORE_LOCKED(&exchange->daemon->mutex);

    if (must_wait(exchange))
        wait_for_mail(exchange);
    if (exchange->cancelled)
        return fail(SHORE_TIMEOUT,
                    "the transfer was given up: the client left or broke the protocol, or the daemon stops");
    if (must_wait(exchange))
        return fail(SHORE_TIMEOUT, "the daemon gave up waiting for the client to go on with the transfer");

    *letter = letter_take(&exchange->inbox[exchange->collected++ % WIRE_DEPTH]);
    return SHORE_OK;
}

/* One that is not running moves to `over`, for the caller to destroy without the mutex. */
static void cancel(struct exchange *exchange, struct exchanges *over)
{
    struct daemon *daemon = exchange->daemon;

    exchange->cancelled = true;
    pthread_cond_signal(&exchange->mail);
    if (exchange->state == EXCHANGE_RUNNING)
        return;

    struct exchanges *line = exchange->state == EXCHANGE_QUEUED ? &daemon->queue : &daemon->parked;
    TAILQ_REMOVE(line, exchange, in_line);
    TAILQ_INSERT_TAIL(over, exchange, in_line);
    delist(exchange);
}

static void destroy_all(struct exchanges *over)
{
    for (struct exchange *exchange = TAILQ_FIRST(over), *next; exchange; exchange = next) {
        next = TAILQ_NEXT(exchange, in_line);
        exchange_destroy(exchange);
    }
}

void scheduler_deliver(struct daemon *daemon, struct letter *letter)
{
    pthread_mutex_lock(&daemon->mutex);
    struct exchange *exchange = find(daemon, letter);
    bool welcome = exchange && exchange->arrived < exchange->expected && letter->size <= exchange->largest_letter;
    if (welcome) {
        exchange->inbox[exchange->arrived++ % WIRE_DEPTH] = letter_take(letter);
        pthread_cond_signal(&exchange->mail);
    }
    pthread_mutex_unlock(&daemon->mutex);

    if (exchange && !welcome)
        scheduler_cancel(daemon, letter);
}

void scheduler_cancel(struct daemon *daemon, const struct letter *letter)
{
    struct exchanges over = TAILQ_HEAD_INITIALIZER(over);

    pthread_mutex_lock(&daemon->mutex);
    struct exchange *exchange = find(daemon, letter);
    if (exchange)
        cancel(exchange, &over);
    pthread_mutex_unlock(&daemon->mutex);
    destroy_all(&over);
}

const char *scheduler_state(struct daemon *daemon, const struct letter *letter)
{
    SHORE_LOCKED(&daemon->mutex);

    const struct exchange *exchange = find(daemon, letter);
    if (!exchange)
        return "unknown";
    return exchange->state == EXCHANGE_QUEUED ? "queued" : "working";
}

bool scheduler_rouse(struct daemon *daemon, uint32_t commits)
{
    double now = clock_now();
    SHORE_LOCKED(&daemon->mutex);

    for (struct exchange *exchange = TAILQ_FIRST(&daemon->parked), *next; exchange; exchange = next) {
        next = TAILQ_NEXT(exchange, in_line);
        if (wait_is_over(&exchange->wait, commits, now)) {
            TAILQ_REMOVE(&daemon->parked, exchange, in_line);
            enqueue(exchange);
        }
    }
    call_worker(daemon);
    return !TAILQ_EMPTY(&daemon->parked);
}

void scheduler_sweep(struct daemon *daemon, enum sweep sweep)
{
    struct exchanges over = TAILQ_HEAD_INITIALIZER(over);

    pthread_mutex_lock(&daemon->mutex);
    for (size_t i = 0; i < DAEMON_BUCKETS; i++) {
        for (struct exchange *exchange = LIST_FIRST(&daemon->by_peer[i]), *next; exchange; exchange = next) {
            next = LIST_NEXT(exchange, by_peer);
            if (sweep == SWEEP_ALL || (sweep == SWEEP_IDLE && exchange->state != EXCHANGE_RUNNING) ||
                !daemon->networks.message.is_connected(daemon_network(daemon), peer_of(exchange)))
                cancel(exchange, &over);
        }
    }
    pthread_mutex_unlock(&daemon->mutex);
    destroy_all(&over);
}
