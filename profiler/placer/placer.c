/* The placer stage: says where cells go that were given no backend, and looks after tiers and rules. */
#include "placer.h"

#include <sys/param.h>

static shore_status placer_open(const shore_host *host, json_t *config, void **instance)
{
    struct settings settings;

    shore_status status = settings_read(&settings, host, config);
    if (status != SHORE_OK)
        return status;

    struct placer *placer = malloc(sizeof *placer);
    if (!placer)
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    *placer = (struct placer){settings, PTHREAD_MUTEX_INITIALIZER};
    arc4random_buf(placer->random, sizeof placer->random);
    *instance = placer;
    return SHORE_OK;
}

static void placer_close(void *instance)
{
    free(((struct placer *)instance)->readings);
    free(instance);
}

static struct wish wish_of(const shore_task *task, const char *doid, uint64_t size)
{
    const shore_request *request = task->request;

    return (struct wish){
        .doid = doid,
        .named = request->backend || !task->view ? request->backend : task->view->column.backend,
        .automatic = request->automatic,
        .durable = request->durable || request->overwrite,
        .size = size,
    };
}

static bool may_overwrite(const shore_task *task)
{
    uint64_t row = task->request->run.row;
    uint64_t least = task->runs ? SHORE_ROW_LIMIT : 0;

    for (size_t i = 0; task->runs && i < task->run_count; i++)
        least = MIN(least, task->runs[i].row);
    return task->view && row != SHORE_APPEND && row + least < task->view->column.rows;
}

static shore_status put(void *instance, shore_task *task)
{
    if (!task->cells)
        return SHORE_OK;

    struct wish wish = wish_of(task, task->request->name.doid, task->cells->size);
    wish.measured = wish.size > 0;
    wish.hides = may_overwrite(task);
    return candidates_offer(instance, task, &wish);
}

/* Cells that were given their place by a name or a pin get no copy elsewhere. */
static shore_status get(void *instance, shore_task *task)
{
    struct placer *placer = instance;

    if (placer->settings.tier_count > 1 && !task->view->column.backend &&
        !rule_text(settings_rule(&placer->settings, task->request->name.doid), "pin"))
        heat_note(placer, task);
    return SHORE_OK;
}

static shore_status secure(void *instance, shore_task *task)
{
    return task->request->durable ? drain_volatile(instance, task, true) : SHORE_OK;
}

/* What takes the place of other cells must last as long as those would have. The commit refuses a durable task whose
 * source is still volatile, so other objects need not fail it. */
static shore_status secure_source(void *instance, shore_task *task)
{
    const shore_request *request = task->request;

    return request->durable || request->overwrite || !request->whole ? drain_volatile(instance, task, false) : SHORE_OK;
}

/* Only a copy with a slice or steps writes cells without naming a backend. Of strings only the offsets are counted. */
static shore_status copy(void *instance, shore_task *task)
{
    const shore_view *view = task->view;

    if (!view || (!task->request->sliced && !task->request->reworked))
        return secure_source(instance, task);

    size_t element_size = shore_datatype_size(view->column.layout.datatype);
    double size = (double)view->run.rows * (double)shore_box_elements(task->request->box, view->column.layout.ndim) *
                  (double)(element_size ? element_size : sizeof(uint64_t));
    struct wish wish = wish_of(task, task->request->to.doid, (uint64_t)MIN(size, (double)SHORE_ROW_LIMIT));
    wish.hides = !task->request->whole;
    return candidates_offer(instance, task, &wish);
}

/* A failure must not keep what follows from freeing space. */
static shore_status warn(shore_task *task, shore_status status)
{
    const shore_host *host = task->host;

    if (status == SHORE_OK)
        return SHORE_OK;
    host->log(host, SHORE_LOG_WARNING, "tiers and rules of %s: %s", host->store, host->error());
    return shore_answer(task, "warning", host->text_to_json(host->error()));
}

static shore_status look_after(struct placer *placer, shore_task *task, bool thorough)
{
    shore_status status = warn(task, expiry_apply(placer, task, thorough));

    return status == SHORE_OK ? warn(task, drain_tiers(placer, task, thorough)) : status;
}

/* An urgent round is on a writer's time. */
static shore_status maintain(void *instance, shore_task *task)
{
    return shore_flag(task, "urgent") ? SHORE_OK : look_after(instance, task, false);
}

static shore_status collect(void *instance, shore_task *task)
{
    return look_after(instance, task, true);
}

static shore_status check_settings(void *instance, shore_task *task)
{
    return settings_check(&((struct placer *)instance)->settings, task);
}

static shore_status explain(void *instance, shore_task *task)
{
    return explain_column(instance, task);
}

static shore_status report(void *instance, shore_task *task)
{
    return explain_placement(instance, task);
}

/* A tier that has got cells may have to drain. */
static void finish(void *instance, shore_task *task, shore_status status)
{
    struct placer *placer = instance;

    choice_conclude(placer, task);
    if (status != SHORE_OK || !task->writing || placer->settings.tier_count < 2)
        return;
    task->urgency = MAX(task->urgency, SHORE_MAINTAIN_SOON);
    if (backend_is_volatile(task->core, task->writing->backend))
        drain_expect(placer, task->writing->written.writer);
}

static const shore_role roles[] = {
    {"put", "view", NULL, put},
    {"get", "view", NULL, get},
    {"copy", "view", NULL, copy},
    {"move", "request", NULL, secure_source},
    {"flush", "request", NULL, secure},
    {"snapshot", "request", NULL, secure},
    {"explain", "request profile", "result", explain},
    {"profile", "result", NULL, report},
    {"maintain", NULL, NULL, maintain},
    {"gc", NULL, NULL, collect},
    {"recover", NULL, NULL, check_settings},
    {NULL},
};

static const shore_option options[] = {{"bytes", "explain"}, {NULL}};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "placer"), .open = placer_open, .close = placer_close},
    .roles = roles,
    .options = options,
    .finish = finish,
};
