/* A stage that meets other stages, or the test, through files in the store.
 *
 * It creates NAME.arrived, waits for the file that it `awaits`, and then fails if it `fails`. Its answer under NAME
 * holds the reply as it saw it, the number of tasks that this instance has run, and how many instances are open.
 * It takes the key that it `removes` out of the task.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <unistd.h>

#include <shore/stage.h>

struct meeting {
    const shore_host *host;
    const char *name;
    const char *awaits;
    const char *removes;
    int fails;
    atomic_int runs;
};

static atomic_int instances;

static shore_status meeting_open(const shore_host *host, json_t *config, void **instance)
{
    struct meeting *meeting = calloc(1, sizeof *meeting);
    if (!meeting)
        return host->fail(SHORE_NO_MEMORY, "out of memory");

    meeting->host = host;
    if (json_unpack(config, "{s:s, s?s, s?s, s?b}", "name", &meeting->name, "removes", &meeting->removes, "awaits",
                    &meeting->awaits, "fails", &meeting->fails) != 0) {
        free(meeting);
        return host->fail(SHORE_BAD_CONFIG, "\"name\" is needed");
    }
    instances++;
    *instance = meeting;
    return SHORE_OK;
}

static void meeting_close(void *instance)
{
    instances--;
    free(instance);
}

static shore_status arrive(const struct meeting *meeting)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s.arrived", meeting->host->store, meeting->name);
    int file = creat(path, 0600);
    if (file < 0)
        return meeting->host->fail_errno(errno, "cannot create %s", path);
    close(file);
    return SHORE_OK;
}

static shore_status await_file(const struct meeting *meeting)
{
    double deadline = shore_seconds(meeting->host->deadline());
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", meeting->host->store, meeting->awaits);
    while (access(path, F_OK) != 0) {
        if (meeting->host->now() > deadline)
            return meeting->host->fail(SHORE_TIMEOUT, "%s met nobody", meeting->name);
        usleep(1000);
    }
    return SHORE_OK;
}

static shore_status meet(void *instance, shore_task *task)
{
    struct meeting *meeting = instance;

    shore_status status = arrive(meeting);
    if (status == SHORE_OK && meeting->awaits)
        status = await_file(meeting);
    if (status != SHORE_OK)
        return status;
    if (meeting->fails)
        return task->host->fail(SHORE_DENIED, "%s fails", meeting->name);
    if (meeting->removes)
        json_object_del(task->dictionary, meeting->removes);
    return shore_answer(task, meeting->name,
                        json_pack("{s:o, s:i, s:i}", "saw", json_copy(task->reply), "runs", ++meeting->runs,
                                  "instances", (int)instances));
}

static const shore_role roles[] = {{.run = meet}, {NULL}};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "meeting"), .open = meeting_open, .close = meeting_close},
    .roles = roles,
};
