/* The tasks that one about a partitioned object becomes. */
#include "spread.h"

#include <sys/param.h>

#include "../remote/routing.h"
#include "core/clock.h"

json_t *spread_task(const struct spread *spread, const char *operation, const char *const *keys)
{
    static const char *const shared[] = {"doid", "timeout", "workflow", "as_of", "draft", NULL};
    json_auto_t *task = json_pack("{s:s}", "operation", operation);

    if (copy_keys(task, spread->job->dictionary, shared) != 0 || copy_keys(task, spread->job->dictionary, keys) != 0)
        return NULL;
    if (spread->wait_until > 0 && json_object_get(task, "wait") &&
        json_object_set_new(task, "wait", json_real(MAX(spread->wait_until - clock_now(), 0))) != 0)
        return NULL;
    return json_incref(task);
}

json_t *spread_extend(json_t *task, json_t *more)
{
    json_auto_t *owned = task;

    return json_object_update_new(owned, more) == 0 ? json_incref(owned) : NULL;
}

shore_status spread_send(const struct spread *spread, uint32_t fragment, json_t *task, struct job *job)
{
    const char *id = json_string_value(json_object_get(spread->map, "id"));
    json_auto_t *owned =
        spread_extend(task, json_pack("{s:o}", "fragment",
                                      fragment == OWNER ? json_string(id) : json_sprintf("%s/%u", id, fragment)));
    struct job own = {0};

    job = job ? job : &own;
    job->dictionary = owned;
    shore_status status = owned ? routing_run(spread->remote, job) : fail_memory();
    job->dictionary = NULL;

    if (status == SHORE_ELSEWHERE) {
        SHORE_LOCKED(&spread->remote->mutex);
        json_decref(spread->job->reply);
        spread->job->reply = json_incref(job->reply);
    }
    json_decref(own.reply);
    if (status != SHORE_OK && fragment != OWNER)
        return fail(status, "fragment %u: %s", fragment, error_message());
    return status;
}

shore_status spread_conclude(const struct spread *spread, json_t *task, struct job *job)
{
    static const char *const kept[] = {"task_id", "profiling", NULL};
    json_auto_t *owned = json_incref(task);
    struct job own = {0};

    job = job ? job : &own;
    shore_status status = spread_send(spread, OWNER, task, job);
    copy_keys(spread->job->dictionary, owned, kept);
    json_decref(spread->job->reply);
    spread->job->reply = job->reply;
    job->reply = NULL;
    return status;
}

json_t *spread_take(const struct spread *spread, const char *key)
{
    json_t *value = json_incref(json_object_get(spread->job->reply, key));

    json_object_del(spread->job->reply, key);
    return value;
}

shore_status spread_confirm(const struct spread *spread, uint32_t fragment)
{
    return spread_send(spread, fragment,
                       spread_extend(SPREAD_TASK(spread, "query", NULL), json_pack("{s:s}", "omit", "columns")), NULL);
}

shore_run spread_run(const struct spread *spread)
{
    json_t *task = spread->job->dictionary;

    return (shore_run){json_object_get(task, "row") ? count_of(task, "row") : SHORE_APPEND,
                       json_object_get(task, "rows") ? count_of(task, "rows") : SHORE_ALL_ROWS};
}
