/* An open store: its configuration, its plugin instances, and the workflows that tasks run through. */
#include "engine.h"

#include "arena.h"
#include "clock.h"
#include "extent/lease.h"
#include "maintainer.h"
#include "options.h"
#include "services.h"
#include "store.h"
#include "thread.h"
#include "workflow.h"

/* In seconds: about thirty years, which no clock overflows on. */
#define LONGEST_TIMEOUT 1e9

struct engine {
    struct store store;
    json_t *defaults;
    pthread_mutex_t mutex; /* for the stages and the list of workflows */
    struct stages stages;
    struct workflow *workflows;
    struct workflow *standard; /* serves the operations that another one leaves out */
    struct maintainer maintainer;
    bool maintains;
};

static shore_status find_workflow(struct engine *engine, json_t *name, struct workflow **workflow)
{
    const char *text = json_string_value(name);

    *workflow = engine->standard;
    if (!name)
        return SHORE_OK;
    if (!text)
        return fail(SHORE_INVALID, "the option \"workflow\" must be a name");

    for (*workflow = engine->workflows; *workflow; *workflow = (*workflow)->next) {
        if (strcmp((*workflow)->name, text) == 0)
            return SHORE_OK;
    }
    shore_status status = workflow_load(&engine->stages, text, workflow);
    if (status != SHORE_OK)
        return status;
    (*workflow)->next = engine->workflows;
    engine->workflows = *workflow;
    return SHORE_OK;
}

static shore_status find_route(struct engine *engine, json_t *dictionary, const struct route **route)
{
    const char *operation = json_string_value(json_object_get(dictionary, "operation"));
    struct workflow *workflow;
    SCOPED_LOCK(&engine->mutex);

    shore_status status = find_workflow(engine, json_object_get(dictionary, "workflow"), &workflow);
    if (status != SHORE_OK)
        return status;
    *route = workflow_route(workflow, operation);
    if (!*route)
        *route = workflow_route(engine->standard, operation);
    return *route ? SHORE_OK : fail(SHORE_INVALID, "there is no operation \"%s\"", operation);
}

shore_status engine_adopt_timeout(json_t *options)
{
    json_t *timeout = json_object_get(options, "timeout");
    double seconds = timeout ? json_number_value(timeout) : CLOCK_DEFAULT_TIMEOUT;

    if (timeout && (!json_is_number(timeout) || seconds < 0))
        return fail(SHORE_INVALID, "the option \"timeout\" must be a number of seconds, not below 0");
    clock_set_timeout(seconds < LONGEST_TIMEOUT ? seconds : LONGEST_TIMEOUT);
    return SHORE_OK;
}

shore_status engine_prepare(struct engine *engine, json_t *dictionary, json_t *options)
{
    struct workflow *workflow;
    SCOPED_LOCK(&engine->mutex);

    /* The workflow's stages may know options of their own. */
    shore_status status = find_workflow(engine, json_object_get(options, "workflow"), &workflow);
    if (status == SHORE_OK)
        status = options_merge(&engine->stages, dictionary, options, engine->defaults);
    return status == SHORE_OK ? engine_adopt_timeout(dictionary) : status;
}

static void log_task(struct engine *engine, json_t *dictionary, shore_status status)
{
    const shore_host *host = &engine->store.host;

    if (status != SHORE_OK)
        json_object_set_new_nocheck(dictionary, "error", error_to_json(error_message()));
    if (engine->store.log.level < SHORE_LOG_DEBUG)
        return;

    SHORE_AUTO_FREE char *text = json_dumps(dictionary, JSON_REAL_PRECISION(6));
    host->log(host, SHORE_LOG_DEBUG, "task %s", text ? text : "too large to show");
}

static shore_status run_task(struct engine *engine, struct job *job, shore_task *task)
{
    SCOPED_ARENA arena = {0};
    const struct route *route = NULL;

    job->reply = json_object();
    *task = (shore_task){
        .host = &engine->store.host,
        .core = &engine->store.core,
        .arena = &arena,
        .dictionary = job->dictionary,
        .reply = job->reply,
        .cells = job->cells,
        .runs = job->runs,
        .run_count = job->run_count,
    };

    shore_status status = job->reply ? engine_adopt_timeout(job->dictionary) : fail_memory();
    if (status == SHORE_OK)
        status = find_route(engine, job->dictionary, &route);
    if (status == SHORE_OK)
        status = route_run(route, task);
    if (task->view) {
        job->stamp = task->view->stamp;
        job->column_rows = task->view->column.rows;
    }
    task->arena = NULL;
    log_task(engine, job->dictionary, status);
    return status;
}

shore_status engine_run(struct engine *engine, struct job *job)
{
    shore_task task;

    shore_status status = run_task(engine, job, &task);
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

static shore_urgency maintain(void *context, enum maintenance_round kind)
{
    struct engine *engine = context;
    const shore_host *host = &engine->store.host;
    shore_urgency urgency = SHORE_MAINTAIN_LATER;

    json_t *dictionary = json_pack("{s:s, s:b, s:b, s:f}", "operation", "maintain", "urgent", kind == ROUND_URGENT,
                                   "closing", kind == ROUND_CLOSING, "timeout", clock_timeout());
    if (run_own_task(engine, dictionary, &urgency) == SHORE_OK)
        return urgency;
    host->log(host, SHORE_LOG_WARNING, "maintenance of %s: %s", host->store, error_message());
    return SHORE_MAINTAIN_LATER;
}

static shore_status load_workflows(struct engine *engine)
{
    struct config *config = &engine->store.config;
    json_auto_t *standard = json_string("default");
    struct workflow *chosen;

    engine->stages = (struct stages){.config = config, .host = &engine->store.host};
    shore_status status = standard ? find_workflow(engine, standard, &chosen) : fail_memory();
    if (status != SHORE_OK)
        return status;
    engine->standard = chosen;

    json_t *configured = json_object_get(config->values, "workflow");
    if (configured && !json_object_get(engine->defaults, "workflow") &&
        json_object_set(engine->defaults, "workflow", configured) != 0)
        return fail_memory();
    status = find_workflow(engine, configured, &chosen);
    if (status != SHORE_OK)
        return config_blame(config, status, "workflow", NULL);
    return find_workflow(engine, json_object_get(engine->defaults, "workflow"), &chosen);
}

static shore_status start(struct engine *engine, const char *directory, json_t *defaults)
{
    json_t *named = json_object_get(defaults, "config");
    const char *config_file = named ? json_string_value(named) : secure_getenv("SHORE_CONFIG");
    shore_urgency urgency;

    if (named && !config_file)
        return fail(SHORE_INVALID, "the option \"config\" must be the path of a file");
    engine->defaults = defaults ? json_copy(defaults) : json_object();
    if (!engine->defaults)
        return fail_memory();
    json_object_del(engine->defaults, "config");

    shore_status status = engine_adopt_timeout(defaults);
    if (status == SHORE_OK)
        status = store_open(&engine->store, directory, config_file && *config_file ? config_file : NULL);
    if (status == SHORE_OK)
        status = load_workflows(engine);
    if (status == SHORE_OK)
        status = options_check(&engine->stages, engine->defaults);
    if (status != SHORE_OK)
        return status;

    engine->maintains = json_is_true(json_object_get(engine->store.config.values, "maintenance"));
    return run_own_task(engine, json_pack("{s:s, s:f}", "operation", "recover", "timeout", clock_timeout()), &urgency);
}

shore_status engine_open(struct engine **out, const char *directory, json_t *defaults)
{
    struct engine *engine = calloc(1, sizeof *engine);
    struct failure failure = {0};

    *out = NULL;
    if (!engine)
        return fail_memory();
    engine->store.core = core_services;
    pthread_mutex_init(&engine->mutex, NULL);
    maintainer_init(&engine->maintainer, maintain, engine);

    failure_keep(&failure, start(engine, directory, defaults));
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

    while (engine->workflows) {
        struct workflow *workflow = engine->workflows;
        engine->workflows = workflow->next;
        workflow_destroy(workflow);
    }
    stages_close(&engine->stages);
    store_close(&engine->store);
    json_decref(engine->defaults);
    free(engine);
}

const char *engine_directory(const struct engine *engine)
{
    return engine->store.host.store;
}

struct pool *engine_pool(const struct engine *engine)
{
    return engine->store.pool;
}
