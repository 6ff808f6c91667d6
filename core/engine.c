/* An open store: its configuration, its plugin instances, and the workflows that tasks run through. */
#include "engine.h"

#include <sys/param.h>

#include "arena.h"
#include "clock.h"
#include "extent/lease.h"
#include "options.h"
#include "services.h"

/* In seconds. Close waits for maintenance, which must not wait long for a server that the program may not even use. */
#define ROUND_TIMEOUT 5.0

static void log_task(struct engine *engine, json_t *dictionary, shore_status status)
{
    const shore_host *host = &engine->store.site.host;

    if (status != SHORE_OK)
        json_object_set_new_nocheck(dictionary, "error", error_to_json(error_message()));
    if (engine->store.site.log.level < SHORE_LOG_DEBUG)
        return;

    SHORE_AUTO_FREE char *text = shore_json_text(dictionary, JSON_REAL_PRECISION(6));
    host->log(host, SHORE_LOG_DEBUG, "task %s", text ? text : "too large to show");
}

static shore_status run_task(struct engine *engine, struct job *job, shore_task *task)
{
    AUTO_ARENA arena = {0};
    struct workflow *workflow = NULL;
    const struct route *route = NULL;
    json_auto_t *steps = NULL;

    job->reply = json_object();
    *task = (shore_task){
        .size = offsetof(shore_task, core),
        .host = &engine->store.site.host,
        .core = &engine->store.core,
        .arena = &arena,
        .dictionary = job->dictionary,
        .reply = job->reply,
        .cells = job->cells,
        .runs = job->runs,
        .run_count = job->run_count,
        .client = job->client,
        .session = job->session,
        .patient = job->patient,
        .sender = job->sender,
        .inner = job->inner,
        .turn = job->turn,
    };

    shore_status status = job->reply ? options_adopt_timeout(job->dictionary) : fail_memory();
    if (status == SHORE_OK)
        status = workflows_route(&engine->workflows, job->dictionary, &workflow, &route, &steps);
    if (status == SHORE_OK) {
        task->workflow = workflow->name;
        task->steps = steps;
        status = route_run(route, task);
    }
    workflow_release(workflow);

    job->stamp = task->view ? task->view->stamp : (shore_stamp){0};
    job->column_rows = task->view ? task->view->column.rows : 0;
    task->arena = NULL;
    log_task(engine, job->dictionary, status);
    return status;
}

shore_status engine_run(struct engine *engine, struct job *job)
{
    shore_task task;

    shore_status status = run_task(engine, job, &task);
    if (status == SHORE_OK && task.urgency != SHORE_MAINTAIN_LATER)
        engine->store.made_work = true;
    if (status == SHORE_OK && task.changed && engine->maintains)
        maintainer_notify(&engine->maintainer, task.urgency);
    return status;
}

/* Runs a task that no caller asked for. Takes over the reference to the dictionary. */
static shore_status run_own_task(struct engine *engine, json_t *dictionary, shore_urgency *urgency)
{
    struct job job = {.dictionary = dictionary};
    shore_task task;

    if (!dictionary)
        return fail_memory();
    shore_status status = run_task(engine, &job, &task);
    *urgency = task.urgency;
    json_decref(job.reply);
    json_decref(dictionary);
    return status;
}

static shore_urgency maintain(void *context, bool urgent)
{
    struct engine *engine = context;
    const shore_host *host = &engine->store.site.host;
    shore_urgency urgency = SHORE_MAINTAIN_LATER;
    double timeout = clock_timeout();

    json_t *dictionary =
        json_pack("{s:s, s:b, s:f}", "operation", "maintain", "urgent", urgent, "timeout", MIN(timeout, ROUND_TIMEOUT));
    shore_status status = run_own_task(engine, dictionary, &urgency);
    clock_set_timeout(timeout);
    if (status == SHORE_OK)
        return urgency;
    host->log(host, SHORE_LOG_WARNING, "maintenance of %s: %s", host->store, error_message());
    return SHORE_MAINTAIN_LATER;
}

static shore_status start(struct engine *engine, const char *directory, const char *config_file)
{
    struct store *store = &engine->store;
    shore_urgency urgency;

    shore_status status = store_open(store, directory, config_file);
    if (status == SHORE_OK)
        status = workflows_open(&engine->workflows, &store->site.config, &store->site.host);
    if (status != SHORE_OK)
        return status;

    engine->maintains = json_is_true(json_object_get(store->site.config.values, "maintenance"));
    return run_own_task(engine, json_pack("{s:s, s:f}", "operation", "recover", "timeout", clock_timeout()), &urgency);
}

shore_status engine_open(struct engine **out, const char *directory, const char *config_file)
{
    struct engine *engine = calloc(1, sizeof *engine);
    struct failure failure = {0};

    *out = NULL;
    if (!engine)
        return fail_memory();
    engine->store.core = core_services;
    maintainer_init(&engine->maintainer, maintain, engine);

    failure_keep(&failure, start(engine, directory, config_file));
    if (failure.status == SHORE_OK)
        *out = engine;
    else
        engine_close(engine);
    return failure_raise(&failure);
}

void engine_close(struct engine *engine)
{
    /* The lease ends first, so that the last round can free its files. That round may begin another. */
    lease_retire(&engine->store);
    maintainer_stop(&engine->maintainer);
    lease_retire(&engine->store);

    workflows_close(&engine->workflows);
    store_close(&engine->store);
    free(engine);
}

void engine_maintain(struct engine *engine)
{
    if (engine->maintains)
        maintainer_notify(&engine->maintainer, SHORE_MAINTAIN_SOON);
}

shore_status engine_begin_session(struct engine *engine, uint64_t *session)
{
    return engine->store.catalog.begin_session(engine->store.core.catalog_instance, session);
}

void engine_end_session(struct engine *engine, uint64_t session, bool drafted)
{
    engine->store.catalog.end_session(engine->store.core.catalog_instance, session);
    if (drafted)
        engine_maintain(engine);
}
