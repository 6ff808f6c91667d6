/* The recorder stage: when a task ends, notes in memory what it did and how long each stage took.
 *
 * It comes early in a workflow, so that it sees the end of every task, one that fails too.
 */
#include <shore/builtin/turn.h>

#include "database.h"

static void recall(struct shore_profile *profile)
{
    struct recorder *recorder = (struct recorder *)profile;

    if (!recorder->recalled)
        database_load(recorder);
}

static shore_status recorder_open(const shore_host *host, json_t *config, void **instance)
{
    json_t *path = json_object_get(config, "path");

    shore_status status = shore_check_keys(host, config, (const char *[]){"plugin", "path", NULL});
    if (status != SHORE_OK)
        return status;
    if (path && (!json_is_string(path) || *json_string_value(path) != '/' || json_string_length(path) >= PATH_MAX))
        return host->fail(SHORE_BAD_CONFIG, "\"path\" must be the absolute path of a file");

    struct recorder *recorder = malloc(sizeof *recorder);
    if (!recorder)
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    *recorder = (struct recorder){
        .profile = {PTHREAD_MUTEX_INITIALIZER, .recall = recall},
        .host = host,
        .configured_path = json_string_value(path),
        .wake = PTHREAD_COND_INITIALIZER,
    };
    arc4random_buf(&recorder->origin, sizeof recorder->origin);
    *instance = recorder;
    return SHORE_OK;
}

static void recorder_close(void *instance)
{
    struct recorder *recorder = instance;

    analyser_stop(recorder);
    profile_clear(&recorder->profile);
    free(recorder);
}

static shore_status begin(void *instance, shore_task *task)
{
    struct recorder *recorder = instance;

    pthread_mutex_lock(&recorder->profile.mutex);
    if (!*recorder->path && recorder->configured_path)
        snprintf(recorder->path, sizeof recorder->path, "%s", recorder->configured_path);
    else if (!*recorder->path && !task->core->catalog->remote)
        snprintf(recorder->path, sizeof recorder->path, "%s/profile.db", task->host->store);
    pthread_mutex_unlock(&recorder->profile.mutex);

    task->profile = &recorder->profile;
    return SHORE_OK;
}

static shore_status begin_put(void *instance, shore_task *task)
{
    ((struct recorder *)instance)->putting++;
    return begin(instance, task);
}

static shore_status begin_explaining(void *instance, shore_task *task)
{
    shore_status status = begin(instance, task);

    database_load(instance);
    return status;
}

static shore_status report(void *instance, shore_task *task)
{
    json_t *preview = json_object_get(task->dictionary, "preview");

    if (preview && !json_is_boolean(preview))
        return task->host->fail(SHORE_INVALID, "the option \"preview\" must be true or false");
    shore_status status = begin_explaining(instance, task);
    if (status == SHORE_OK)
        status = report_profile(instance, task);
    return status == SHORE_OK && json_is_true(preview) ? preview_columns(task) : status;
}

/* A task that waits or gives way counts once, at its last attempt. Looking at the profile does not count. */
static void finish(void *instance, shore_task *task, shore_status status)
{
    struct recorder *recorder = instance;
    const char *operation = shore_text(task, "operation");
    bool putting = strcmp(operation, "put") == 0;
    bool waiting = task->patient && (status == SHORE_NOT_FOUND || status == SHORE_UNWRITTEN);
    bool gave_way = status != SHORE_OK && !shore_turn_has_come(task->turn);

    if (!waiting && !gave_way && strcmp(operation, "profile") != 0 && strcmp(operation, "explain") != 0) {
        pthread_mutex_lock(&recorder->profile.mutex);
        note_task(recorder, task, operation, status == SHORE_OK);
        recorder->has_put |= putting;
        analyser_notify(recorder);
        pthread_mutex_unlock(&recorder->profile.mutex);
    }
    recorder->putting -= putting;
}

static const shore_role roles[] = {
    {"put", NULL, "profile", begin_put},
    {"profile", NULL, "result", report},
    {"explain", NULL, "profile", begin_explaining},
    {NULL, NULL, "profile", begin},
    {NULL},
};

static const shore_option options[] = {{"preview", "profile"}, {NULL}};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "recorder"), .open = recorder_open, .close = recorder_close},
    .roles = roles,
    .options = options,
    .finish = finish,
};
