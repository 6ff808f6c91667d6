/* A stage built outside the tree. It echoes its option and its configuration, and notices callbacks that overlap. */
#include <stdatomic.h>
#include <unistd.h>

#include <shore/stage.h>

#ifndef ABI
#define ABI SHORE_PLUGIN_ABI
#endif
#ifndef THREADS
#define THREADS SHORE_THREADS_INSTANCE
#endif

struct probe {
    json_t *label;
    atomic_int inside;
};

static shore_status probe_open(const shore_host *host, json_t *config, void **instance)
{
    shore_status status = shore_check_keys(host, config, (const char *[]){"plugin", "label", NULL});
    if (status != SHORE_OK)
        return status;

    struct probe *probe = calloc(1, sizeof *probe);
    if (!probe)
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    probe->label = json_object_get(config, "label");
    *instance = probe;
    return SHORE_OK;
}

static shore_status probe_run(void *instance, shore_task *task)
{
    struct probe *probe = instance;

    bool overlapped = probe->inside++ > 0;
    usleep(1000);
    probe->inside--;

    if (shore_flag(task, "refuse"))
        return task->host->fail(SHORE_DENIED, "the probe refuses");
    return shore_answer(
        task, probe->label ? json_string_value(probe->label) : "probe",
        json_pack("{s:O, s:b}", "task", json_object_get(task->dictionary, "doid"), "overlapped", overlapped));
}

static const shore_role roles[] = {{.run = probe_run}, {NULL}};
static const shore_option options[] = {{"refuse", "put get"}, {NULL}};

/* With OLD, the descriptor ends before `finish`, as that of a plugin from before that field would. */
#ifdef OLD
static void must_not_run(void *instance, shore_task *task, shore_status status)
{
    (void)instance, (void)task, (void)status;
    abort();
}
#define SIZE offsetof(shore_stage, finish)
#else
#define must_not_run NULL
#define SIZE sizeof(shore_stage)
#endif

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SIZE, ABI, "stage", "probe", THREADS, probe_open, free},
    .roles = roles,
    .options = options,
    .finish = must_not_run,
};
