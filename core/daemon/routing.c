/* The daemon's side of its router. */
#include "routing.h"

#include <signal.h>
#include <unistd.h>

#include "../clock.h"
#include "../error.h"
#include "../idle.h"
#include "../loader.h"
#include "answer.h"
#include "dictionary.h"
#include "rights.h"

static shore_status run_own_task(shore_node *node, json_t *dictionary, uint64_t session, json_t **reply)
{
    json_auto_t *owned = dictionary;
    struct job job = {.dictionary = owned, .session = session, .inner = true};
    double timeout = clock_timeout();

    shore_status status = owned ? engine_run(((struct routing *)node)->daemon->engine, &job) : fail_memory();
    clock_set_timeout(timeout);
    if (reply)
        *reply = job.reply;
    else
        json_decref(job.reply);
    return status;
}

static void note_idle(bool idle)
{
    (idle ? idle_begin : idle_end)();
}

static void stop(void)
{
    kill(getpid(), SIGTERM);
}

shore_status routing_start(struct daemon *daemon, shore_messenger launch)
{
    struct routing *routing = &daemon->routing;
    const struct store *store = &daemon->engine->store;
    json_t *settings = json_object_get(store->site.config.values, "router");
    const char *plugin = json_string_value(json_object_get(settings, "plugin"));
    bool keyed = daemon->guard.keys && !daemon->guard.insecure;

    routing->daemon = daemon;
    routing->node = (shore_node){
        .size = sizeof routing->node,
        .core = &store->core,
        .keys = keyed ? daemon->guard.keys : NULL,
        .key_file = keyed ? daemon->settings.key_file : NULL,
        .clients = {&daemon->networks.message, daemon_network(daemon), daemon->host->location},
        .launch = launch,
        .run = run_own_task,
        .idle = note_idle,
        .stop = stop,
    };

    shore_status status =
        loader_load(store->site.config.plugin_path, "router", plugin, &routing->router, sizeof routing->router);
    if (status == SHORE_OK && !routing->router.open_distant)
        status = fail(SHORE_BAD_CONFIG, "a router must have every callback");
    if (status == SHORE_OK)
        status = instance_open(&routing->instance, &routing->router.plugin, daemon->host, settings);
    if (status != SHORE_OK)
        return config_blame(&store->site.config, status, "router", NULL);

    status = workflows_learn_options(&daemon->engine->workflows, routing->router.options);
    return status == SHORE_OK ? routing->router.start(routing->instance.state, &routing->node) : status;
}

shore_status routing_enter(shore_client *client, shore_task *task)
{
    struct exchange *exchange = (struct exchange *)client;
    const struct routing *routing = &exchange->daemon->routing;

    return routing->router.enter(routing->instance.state, task, &exchange->visit);
}

shore_status routing_open_distant(shore_client *client, shore_task *task, const shore_name *name, json_t *request,
                                  json_t *description, const shore_source **source)
{
    struct exchange *exchange = (struct exchange *)client;
    const struct routing *routing = &exchange->daemon->routing;

    return routing->router.open_distant(routing->instance.state, exchange->visit, task, name, request, description,
                                        source);
}

shore_status routing_exit(struct exchange *exchange, shore_status status)
{
    const struct routing *routing = &exchange->daemon->routing;
    void *visit = exchange->visit;

    exchange->visit = NULL;
    return visit ? routing->router.exit(routing->instance.state, visit, exchange->job.dictionary, status) : status;
}

static shore_status answer_question(struct exchange *exchange)
{
    struct daemon *daemon = exchange->daemon;
    const struct letter *request = &exchange->request;
    json_auto_t *header = answer_header(request, SHORE_OK);
    json_auto_t *answer = json_object();
    json_auto_t *question = NULL;

    clock_set_timeout(CLOCK_DEFAULT_TIMEOUT);
    shore_status status = rights_find(daemon, request, &exchange->client.rights);
    if (status == SHORE_OK && !rights_show_peer(exchange->client.rights))
        return fail(SHORE_DENIED, "only a daemon with the same \"daemon.key\" is a peer");
    if (status == SHORE_OK)
        status = dictionary_parse(exchange, &question);
    if (status == SHORE_OK)
        status = daemon->routing.router.answer(daemon->routing.instance.state, request->header, question, answer);
    return status == SHORE_OK ? answer_send(daemon, request, header, answer, (shore_bytes){0}) : status;
}

void routing_answer(struct exchange *exchange)
{
    shore_status status = answer_question(exchange);

    if (exchange->short_of_memory)
        answer_briefly(exchange->daemon, &exchange->request, "busy");
    else if (status != SHORE_OK)
        answer_refusal(exchange->daemon, &exchange->request, status);
}

/* Rights that would not fit in the header are left out, and then the peer must know the key itself. */
static shore_status vouch(struct daemon *daemon, struct letter *letter)
{
    json_auto_t *rights = NULL;

    json_object_del(letter->header, "via");
    json_object_del(letter->header, "for");
    shore_status status = rights_find(daemon, letter, &rights);
    if (status != SHORE_OK || rights_show_peer(rights))
        return status;

    bool fit = json_dumpb(rights, NULL, 0, JSON_COMPACT) <= WIRE_LONGEST_HEADER * 3 / 4;
    json_t *client = json_pack("{s:s, s:O*}", "key", letter->message.key.text, "rights", fit ? rights : NULL);
    return json_object_set_new(letter->header, "for", client) == 0 ? SHORE_OK : fail_memory();
}

void routing_relay(struct daemon *daemon, struct letter *letter)
{
    json_auto_t *via = json_incref(json_object_get(letter->header, "via"));

    shore_status status =
        json_is_string(via) ? vouch(daemon, letter) : fail(SHORE_INVALID, "\"via\" must be the id of a peer");
    if (status == SHORE_OK)
        daemon->routing.router.relay(daemon->routing.instance.state, json_string_value(via), letter->header,
                                     &letter->message);
    else
        answer_refusal(daemon, letter, status);
}
