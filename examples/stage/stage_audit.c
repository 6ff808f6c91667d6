/* A stage that records who has changed what, as a line of JSON for each task. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>

#include <shore/stage.h>

static shore_status audit_open(const shore_host *host, json_t *config, void **instance)
{
    const char *name = json_string_value(json_object_get(config, "file"));
    char path[PATH_MAX];

    shore_status status = shore_check_keys(host, config, (const char *[]){"plugin", "file", NULL});
    if (status != SHORE_OK)
        return status;
    if (!name)
        return host->fail(SHORE_BAD_CONFIG, "\"file\" must be the name of a file in the store");

    /* `shore workflow check` may have no store. */
    if (!host->store) {
        *instance = NULL;
        return SHORE_OK;
    }
    snprintf(path, sizeof path, "%s/%s", host->store, name);
    *instance = fopen(path, "ae");
    return *instance ? SHORE_OK : host->fail_errno(errno, "cannot open %s", path);
}

static void audit_close(void *instance)
{
    if (instance)
        fclose(instance);
}

static shore_status record(void *instance, shore_task *task)
{
    FILE *file = instance;
    json_auto_t *entry = json_pack(
        "{s:s, s:s, s:s, s:s*, s:O*, s:O*}", "client", task->client ? task->client->name : "embedded", "operation",
        shore_text(task, "operation"), "doid", shore_text(task, "doid"), "column", shore_text(task, "column"), "row",
        json_object_get(task->reply, "row"), "rows", json_object_get(task->dictionary, "rows"));

    if (!entry)
        return shore_out_of_memory(task);
    if (json_dumpf(entry, file, 0) != 0 || fputc('\n', file) == EOF || fflush(file) != 0)
        return task->host->fail_errno(errno, "the change is made, but cannot be recorded");
    return SHORE_OK;
}

/* Since it needs the result, a workflow that has it before the commit is refused. */
static const shore_role roles[] = {
    {.operation = "put", .needs = "result", .run = record},
    {.operation = "delete", .needs = "result", .run = record},
    {NULL},
};

/* With this thread model the core lets one task in at a time, so lines do not mix. */
SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "audit"), .threads = SHORE_THREADS_INSTANCE, .open = audit_open,
               .close = audit_close},
    .roles = roles,
};
