/* Puts a question to many daemons at once. Each network has a thread, which alone touches its channels. */
#include "courier.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <unistd.h>

#include "message.h"

/* In seconds. */
#define PING_PERIOD 0.25
#define BUSY_PAUSE 0.005
#define IDLE_PERIOD 1.0

/* An asker's round while it waits. */
struct asking {
    const struct round *round;
    char *text;
    json_t *answers;
    size_t open;
    pthread_cond_t done;
    bool short_of_memory;
};

struct call {
    LIST_ENTRY(call) link;
    struct line *line; /* NULL once it is over */
    struct asking *asking;
    const char *key;
    json_int_t id;
    bool sent; /* so a ping is due, not the question */
    double began;
    double due;
};

struct line {
    char *url;
    void *channel;
    LIST_HEAD(, call) calls;
    double owed_since; /* 0 if it has answered since the last message */
    char silence[256]; /* what the network makes of it */
};

struct desk {
    struct courier *courier;
    shore_messenger messenger;
    pthread_t thread;
    int bell;      /* -1 until the thread runs */
    json_t *index; /* of each line, by URL */
    struct line **lines;
    size_t count;
};

struct courier {
    struct cluster *cluster;
    pthread_mutex_t mutex;
    struct desk clients;
    struct desk launch;
    json_int_t calls;
    uint64_t rounds;
    bool stopping;
};

static json_t *failure(const struct courier *courier, shore_status status, const char *error)
{
    return json_pack("{s:i, s:o}", "failure", status, "error", courier->cluster->host->text_to_json(error));
}

static void withdraw(struct call *call)
{
    LIST_REMOVE(call, link);
    call->line = NULL;
}

/* Takes over the answer. */
static void conclude(struct call *call, json_t *answer)
{
    struct asking *asking = call->asking;
    bool decisive = asking->round->decisive && flag_of(answer, asking->round->decisive);

    withdraw(call);
    asking->short_of_memory |= json_object_set_new_nocheck(asking->answers, call->key, answer) != 0;
    asking->open = decisive || asking->open == 0 ? 0 : asking->open - 1;
    if (asking->open == 0)
        pthread_cond_signal(&asking->done);
}

static void hang_up(const struct desk *desk, struct line *line)
{
    if (line->channel)
        desk->messenger.network->disconnect(line->channel);
    line->channel = NULL;
    line->owed_since = 0;
}

static void fail_line(const struct desk *desk, struct line *line, shore_status status)
{
    while (!LIST_EMPTY(&line->calls))
        conclude(LIST_FIRST(&line->calls), failure(desk->courier, status, desk->courier->cluster->host->error()));
    hang_up(desk, line);
}

static void post(const struct desk *desk, struct line *line, struct call *call, double now)
{
    const char *text = call->sent ? NULL : call->asking->text;
    json_auto_t *header = message_new_header(text ? "question" : "ping", call->id, text ? strlen(text) : 0,
                                             call->asking->round->by_id ? call->key : NULL);

    message_post(desk->messenger.network, line->channel, header, text);
    call->sent = true;
    call->due = now + PING_PERIOD;
    if (line->owed_since == 0)
        line->owed_since = now;
}

/* Only a new connection tells whether anything listens now. */
static bool wants_news(const struct line *line)
{
    const struct call *call = LIST_FIRST(&line->calls);

    return !call->sent && call->asking->round->impatient && !LIST_NEXT(call, link);
}

/* Returns when the line next needs this. One that stays silent is dropped, with all that it has queued. */
static double post_due(const struct desk *desk, struct line *line, double now)
{
    const struct cluster *cluster = desk->courier->cluster;
    const shore_key_pair *keys = cluster->node->keys;
    double next = now + IDLE_PERIOD;
    struct call *call;

    if (line->owed_since > 0 &&
        (LIST_EMPTY(&line->calls) ? now > line->owed_since + cluster->patience : wants_news(line)))
        hang_up(desk, line);
    if (!line->channel && !LIST_EMPTY(&line->calls)) {
        shore_status status = desk->messenger.network->connect(desk->messenger.instance, line->url, keys,
                                                               keys ? &keys->public_key : NULL, &line->channel);
        if (status != SHORE_OK)
            fail_line(desk, line, status);
    }
    LIST_FOREACH(call, &line->calls, link) {
        if (now >= call->due)
            post(desk, line, call, now);
        next = MIN(next, call->due);
    }
    return next;
}

static json_t *read_answer(const struct courier *courier, const shore_message *message, json_t *header)
{
    shore_status status = (shore_status)json_integer_value(json_object_get(header, "status"));
    json_auto_t *text = message_read_text(message, header);
    const char *error = text_of(text, "error");

    if (status == SHORE_OK && json_is_object(text))
        return json_incref(text);
    return failure(courier, status == SHORE_OK ? SHORE_IO : status, error ? error : "the answer cannot be read");
}

static void sort(const struct desk *desk, struct line *line, const shore_message *message)
{
    json_auto_t *header = message_read_header(message);
    const char *type = text_of(header, "type");
    struct call *call = LIST_FIRST(&line->calls);

    line->owed_since = 0;
    while (call && call->id != json_integer_value(json_object_get(header, "id")))
        call = LIST_NEXT(call, link);
    if (call && same_text(type, "reply")) {
        conclude(call, read_answer(desk->courier, message, header));
    } else if (call && (same_text(type, "busy") || same_text(type, "unknown"))) {
        call->sent = false;
        call->due = seconds_from_now(desk->courier->cluster, BUSY_PAUSE);
    }
}

static void collect(const struct desk *desk, struct line *line)
{
    const shore_message_network *network = desk->messenger.network;
    shore_message message;
    shore_status status;

    while ((status = network->collect(line->channel, 0, &message)) == SHORE_OK) {
        sort(desk, line, &message);
        network->discard(&message);
    }
    if (status == SHORE_TIMEOUT || status == SHORE_NOT_FOUND || status == SHORE_BUSY)
        snprintf(line->silence, sizeof line->silence, "%s", desk->courier->cluster->host->error());
    else
        fail_line(desk, line, status);

    for (struct call *call = LIST_FIRST(&line->calls), *next; call && status == SHORE_NOT_FOUND; call = next) {
        next = LIST_NEXT(call, link);
        if (call->sent && call->asking->round->impatient && line->owed_since >= call->began)
            conclude(call, failure(desk->courier, SHORE_UNREACHABLE, line->silence));
    }
}

static bool is_awaited(const struct line *line)
{
    return line->channel && (line->owed_since > 0 || !LIST_EMPTY(&line->calls));
}

/* Called with the mutex held, which it lets go of meanwhile. */
static void serve_once(struct desk *desk)
{
    SHORE_AUTO_FREE void **awaited = calloc(desk->count + 1, sizeof *awaited);
    double now = desk->courier->cluster->host->now();
    double next = now + IDLE_PERIOD;
    size_t count = 0;

    for (size_t i = 0; awaited && i < desk->count; i++) {
        double due = post_due(desk, desk->lines[i], now);
        next = MIN(next, due);
        if (is_awaited(desk->lines[i]))
            awaited[count++] = desk->lines[i]->channel;
    }

    pthread_mutex_unlock(&desk->courier->mutex);
    desk->messenger.network->await_channels(desk->messenger.instance, awaited, count, desk->bell, next - now);
    eventfd_read(desk->bell, &(eventfd_t){0});
    pthread_mutex_lock(&desk->courier->mutex);

    for (size_t i = 0; i < desk->count; i++) {
        if (is_awaited(desk->lines[i]))
            collect(desk, desk->lines[i]);
    }
}

static void *serve(void *argument)
{
    struct desk *desk = argument;
    SHORE_LOCKED(&desk->courier->mutex);

    while (!desk->courier->stopping)
        serve_once(desk);
    return NULL;
}

static shore_status open_desk(struct desk *desk)
{
    const shore_host *host = desk->courier->cluster->host;

    desk->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (desk->bell < 0)
        return host->fail_errno(errno, "cannot ask peers");

    shore_status status = host->start_thread(&desk->thread, "shore-courier", serve, desk);
    if (status != SHORE_OK) {
        close(desk->bell);
        desk->bell = -1;
    }
    return status;
}

/* NULL if memory ran out. */
static struct line *find_line(struct desk *desk, const char *url)
{
    json_t *index = json_object_get(desk->index, url);
    if (index)
        return desk->lines[json_integer_value(index)];

    struct line **lines = reallocarray(desk->lines, desk->count + 1, sizeof(struct line *));
    if (!lines)
        return NULL;
    desk->lines = lines;

    struct line *line = calloc(1, sizeof *line);
    char *copy = strdup(url);
    if (!line || !copy || json_object_set_new_nocheck(desk->index, url, json_integer((json_int_t)desk->count)) != 0) {
        free(line);
        free(copy);
        return NULL;
    }
    *line = (struct line){copy, .silence = "the daemon does not answer"};
    return lines[desk->count++] = line;
}

bool courier_is_launched(const struct cluster *cluster, const char *url)
{
    const char *own = cluster->node->launch.url;

    return own && url && strncmp(url, own, (size_t)(strrchr(own, '/') + 1 - own)) == 0;
}

static shore_status enlist(struct courier *courier, struct call *call, const char *url)
{
    struct desk *desk = courier_is_launched(courier->cluster, url) ? &courier->launch : &courier->clients;

    shore_status status = desk->bell < 0 ? open_desk(desk) : SHORE_OK;
    if (status != SHORE_OK)
        return status;
    call->line = find_line(desk, url);
    if (!call->line)
        return fail_memory(courier->cluster);

    call->id = ++courier->calls;
    LIST_INSERT_HEAD(&call->line->calls, call, link);
    eventfd_write(desk->bell, 1);
    return SHORE_OK;
}

static shore_status run_asking(struct courier *courier, struct asking *asking, struct call *calls)
{
    struct cluster *cluster = courier->cluster;
    const struct round *round = asking->round;
    shore_status status = SHORE_OK;
    struct call *end = calls;
    const char *key;
    json_t *url;
    SHORE_LOCKED(&courier->mutex);

    courier->rounds++;
    json_object_foreach(round->addresses, key, url) {
        *end = (struct call){.asking = asking, .key = key, .began = cluster->host->now()};
        if (status == SHORE_OK)
            status = enlist(courier, end++, json_string_value(url));
    }
    for (double now;
         status == SHORE_OK && asking->open > 0 && !cluster->closing && (now = cluster->host->now()) < round->until;)
        wait_until(cluster, &asking->done, &courier->mutex, MIN(round->until, now + PING_PERIOD));

    bool decided = asking->open == 0;
    for (struct call *call = calls; call < end; call++) {
        if (call->line && decided)
            withdraw(call);
        else if (call->line)
            conclude(call, failure(courier, SHORE_UNREACHABLE, call->line->silence));
    }

    /* An answer that memory did not suffice for must not pass for one that was needless. */
    return status == SHORE_OK && asking->short_of_memory ? fail_memory(courier->cluster) : status;
}

shore_status courier_ask(struct courier *courier, const struct round *round, json_t **answers)
{
    size_t count = json_object_size(round->addresses);
    SHORE_AUTO_FREE struct call *calls = calloc(count + 1, sizeof *calls);
    SHORE_AUTO_FREE char *text = shore_json_text(round->question, JSON_COMPACT);
    struct asking asking = {round, text, json_object(), count, PTHREAD_COND_INITIALIZER};

    *answers = asking.answers;
    if (!calls || !text || !asking.answers || !round->addresses)
        return fail_memory(courier->cluster);
    return count > 0 ? run_asking(courier, &asking, calls) : SHORE_OK;
}

uint64_t courier_rounds(struct courier *courier)
{
    SHORE_LOCKED(&courier->mutex);

    return courier->rounds;
}

struct courier *courier_new(struct cluster *cluster)
{
    struct courier *courier = calloc(1, sizeof *courier);

    if (courier) {
        *courier = (struct courier){cluster, PTHREAD_MUTEX_INITIALIZER};
        courier->clients = (struct desk){courier, cluster->node->clients, .bell = -1, .index = json_object()};
        courier->launch = (struct desk){courier, cluster->node->launch, .bell = -1, .index = json_object()};
    }
    return courier;
}

static void close_desk(struct desk *desk)
{
    if (desk->bell >= 0) {
        eventfd_write(desk->bell, 1);
        pthread_join(desk->thread, NULL);
        close(desk->bell);
    }
    for (size_t i = 0; i < desk->count; i++) {
        hang_up(desk, desk->lines[i]);
        free(desk->lines[i]->url);
        free(desk->lines[i]);
    }
    free(desk->lines);
    json_decref(desk->index);
}

void courier_destroy(struct courier *courier)
{
    if (!courier)
        return;

    pthread_mutex_lock(&courier->mutex);
    courier->stopping = true;
    pthread_mutex_unlock(&courier->mutex);
    close_desk(&courier->clients);
    close_desk(&courier->launch);
    free(courier);
}
