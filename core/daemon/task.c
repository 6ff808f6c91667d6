/* Runs a client's task through the engine, and replies. */
#include "task.h"

#include "../error.h"
#include "answer.h"
#include "control.h"
#include "dictionary.h"
#include "rights.h"
#include "scheduler.h"

/* Where the client finds the counter that tells whether what it read is still fresh. */
static int add_stamp(const struct daemon *daemon, json_t *header, shore_stamp stamp, uint64_t column_rows)
{
    const struct store *store = &daemon->engine->store;
    shore_counters counters = store->catalog.counters(store->core.catalog_instance);

    int failed = wire_set_count(header, "column_rows", column_rows);
    if (!stamp.only_a_hint && stamp.changed >= counters.first && stamp.changed < counters.first + counters.count)
        failed |= wire_set_pair(header, "stamp", (uint64_t)(stamp.changed - counters.first), stamp.sequence);
    return failed;
}

static shore_status send_reply(struct exchange *exchange, shore_status outcome, json_t *dictionary, json_t *reply,
                               shore_stamp stamp, uint64_t column_rows)
{
    json_auto_t *header = answer_header(&exchange->request, outcome);
    json_auto_t *text =
        json_pack("{s:O*, s:O*, s:O*, s:O*}", "reply", reply, "task_id", json_object_get(dictionary, "task_id"),
                  "profiling", json_object_get(dictionary, "profiling"), "error", json_object_get(dictionary, "error"));
    shore_status status = text ? SHORE_OK : fail_memory();
    shore_bytes attachment = {0};

    if (status == SHORE_OK && outcome == SHORE_OK && exchange->transfer.exchange && dictionary_is(dictionary, "get")) {
        status = transfer_conclude(&exchange->transfer, header, &attachment);
        if (status == SHORE_OK && add_stamp(exchange->daemon, header, stamp, column_rows) != 0)
            status = fail_memory();
    }
    return status == SHORE_OK ? answer_send(exchange->daemon, &exchange->request, header, text, attachment) : status;
}

static void reply_early(shore_client *client, json_t *dictionary, json_t *reply, const shore_view *view)
{
    struct exchange *exchange = (struct exchange *)client;

    if (!atomic_exchange(&exchange->answered, true))
        send_reply(exchange, SHORE_OK, dictionary, reply, view ? view->stamp : (shore_stamp){0},
                   view ? view->column.rows : 0);
}

static void go_ahead(shore_client *client, json_t *dictionary)
{
    struct exchange *exchange = (struct exchange *)client;
    json_auto_t *header = wire_header("go_ahead", exchange->request.id);

    json_object_set(header, "task_id", json_object_get(dictionary, "task_id"));
    answer_send(exchange->daemon, &exchange->request, header, NULL, (shore_bytes){0});
}

static shore_status await_client(shore_turn *turn)
{
    struct exchange *exchange = (struct exchange *)((char *)turn - offsetof(struct exchange, turn));
    json_auto_t *header = wire_header("ready", exchange->request.id);
    AUTO_LETTER letter = {0};

    scheduler_expect(exchange, 0);
    shore_status status = answer_send(exchange->daemon, &exchange->request, header, NULL, (shore_bytes){0});
    if (status == SHORE_OK)
        status = scheduler_collect(exchange, &letter);
    if (status == SHORE_OK && !letter_is(&letter, "proceed"))
        status = fail(SHORE_INVALID, "the answer to \"ready\" is \"proceed\"");
    turn->come = status == SHORE_OK;
    return status;
}

static shore_status control(shore_client *client, const char *operation, json_t *reply)
{
    return control_run(((struct exchange *)client)->daemon, operation, reply);
}

static shore_status prepare(struct exchange *exchange)
{
    shore_client *client = &exchange->client;
    json_t *hold = json_object_get(exchange->request.header, "hold");

    *client = (shore_client){offsetof(shore_client, join),
                             .join = transfer_join,
                             .go_ahead = go_ahead,
                             .reply = reply_early,
                             .control = control,
                             .route = routing_enter,
                             .open_distant = routing_open_distant};
    exchange->turn = (shore_turn){await_client, !json_is_true(hold)};
    exchange->job.turn = &exchange->turn;
    exchange->job.client = client;
    exchange->job.session = exchange->session ? exchange->session->drafts : 0;
    exchange->job.sender = exchange->session ? exchange->session->sender : NULL;

    if (hold && !json_is_boolean(hold))
        return fail(SHORE_INVALID, "\"hold\" must be true or false");
    shore_status status = dictionary_read(exchange);
    if (status != SHORE_OK)
        return status;
    if (exchange->session && json_object_get(exchange->job.dictionary, "draft"))
        exchange->session->drafted = true;
    return wait_begin(&exchange->wait, exchange->job.dictionary);
}

/* Rights may have been taken away while the task waited. */
static shore_status identify(struct exchange *exchange)
{
    shore_client *client = &exchange->client;

    json_decref(client->rights);
    shore_status status = rights_find(exchange->daemon, &exchange->request, &client->rights);
    client->name = json_string_value(json_object_get(client->rights, "name"));
    return status;
}

static void conclude(struct exchange *exchange, shore_status status)
{
    struct daemon *daemon = exchange->daemon;
    const struct job *job = &exchange->job;

    if (exchange->answered) {
        if (status != SHORE_OK)
            daemon->host->log(daemon->host, SHORE_LOG_WARNING, "a task failed after its reply: %s", error_message());
    } else if (status != SHORE_OK && (exchange->short_of_memory || (daemon->stopped && status == SHORE_TIMEOUT))) {
        answer_briefly(daemon, &exchange->request, "busy");
    } else if (!job->reply) {
        answer_refusal(daemon, &exchange->request, status);
    } else {
        send_reply(exchange, status, job->dictionary, job->reply, job->stamp, job->column_rows);
    }
    daemon->served++;
}

bool task_run(struct exchange *exchange)
{
    bool early = false;

    shore_status status = exchange->job.dictionary ? SHORE_OK : prepare(exchange);
    if (status == SHORE_OK)
        status = identify(exchange);
    if (status == SHORE_OK)
        status = wait_attempt(&exchange->wait, exchange->daemon->engine, &exchange->job, &early);
    status = routing_exit(exchange, status);

    early &= !exchange->answered;
    if (!early)
        conclude(exchange, status);
    transfer_end(&exchange->transfer, status);
    return early;
}
