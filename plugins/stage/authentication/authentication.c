/* The authentication stage: holds a client's task to the rights of its key, which the network has proved.
 *
 * A program that opens a store as a directory has what rights the file system gives it.
 */
#include <shore/builtin/services.h>

static const char *operation_of(const shore_task *task)
{
    return shore_text(task, "operation");
}

/* A right that is not for some doids, but true or false. */
static bool has_flag(const shore_task *task, const char *right)
{
    return json_is_true(json_object_get(task->client->rights, right));
}

static bool has_right(const shore_task *task, const char *right, const char *doid)
{
    size_t index;
    json_t *prefix;

    json_array_foreach(json_object_get(task->client->rights, right), index, prefix) {
        if (shore_covers(json_string_value(prefix), doid))
            return true;
    }
    return has_flag(task, "admin");
}

static shore_status require(shore_task *task, const char *right, const char *key)
{
    const char *doid = shore_text(task, key);

    if (!task->client || has_right(task, right, doid))
        return SHORE_OK;
    return task->host->fail(SHORE_DENIED, "the client \"%s\" has no right to %s %s", task->client->name, right,
                            doid ? doid : "the whole store");
}

static shore_status require_admin(void *instance, shore_task *task)
{
    (void)instance;
    if (!task->client || has_flag(task, "admin"))
        return SHORE_OK;
    return task->host->fail(SHORE_DENIED, "the client \"%s\" is no admin, and so has no right to %s",
                            task->client->name, operation_of(task));
}

static shore_status require_control(void *instance, shore_task *task)
{
    shore_status status = require_admin(instance, task);

    if (status != SHORE_OK || !task->client || has_flag(task, "control"))
        return status;
    return task->host->fail(SHORE_DENIED, "%s needs an admin's key, or the daemon's ipc:// socket", operation_of(task));
}

static shore_status require_read(void *instance, shore_task *task)
{
    (void)instance;
    return require(task, "read", "doid");
}

static shore_status require_write(void *instance, shore_task *task)
{
    (void)instance;
    return require(task, "write", "doid");
}

static shore_status require_nothing(void *instance, shore_task *task)
{
    (void)instance;
    (void)task;
    return SHORE_OK;
}

static bool may_see(const shore_task *task, const char *doid)
{
    return has_right(task, "read", doid);
}

/* Steps may name other objects. */
static shore_status check_get(void *instance, shore_task *task)
{
    task->may_see = task->client ? may_see : NULL;
    return require_read(instance, task);
}

/* Anyone may list the store, and finds in it what they may read. */
static shore_status check_query(void *instance, shore_task *task)
{
    if (json_object_get(task->dictionary, "doid"))
        return require_read(instance, task);
    task->may_see = task->client ? may_see : NULL;
    return SHORE_OK;
}

/* A draft holds only what its own session put there, unless it is a snapshot. */
static shore_status check_copy(void *instance, shore_task *task)
{
    bool own = shore_flag(task, "draft") && !json_object_get(task->dictionary, "as_of");
    bool aside = json_object_get(task->dictionary, "for_carriage"); /* it goes into the sender's own snapshot */

    task->may_see = task->client ? may_see : NULL;
    shore_status status = own ? SHORE_OK : require_read(instance, task);
    return status == SHORE_OK && !aside ? require(task, "write", "to_doid") : status;
}

static shore_status check_move(void *instance, shore_task *task)
{
    shore_status status = require_write(instance, task);

    return status == SHORE_OK ? check_copy(instance, task) : status;
}

static shore_status check_snapshot(void *instance, shore_task *task)
{
    return shore_flag(task, "draft") ? require_read(instance, task) : require_write(instance, task);
}

static shore_status check_drop_snapshot(void *instance, shore_task *task)
{
    return shore_flag(task, "draft") ? SHORE_OK : require_admin(instance, task);
}

static shore_status check_locate(void *instance, shore_task *task)
{
    return require_write(instance, task) == SHORE_OK ? SHORE_OK : require_read(instance, task);
}

static const shore_role roles[] = {
    {"put", NULL, "rights", require_write},
    {"get", NULL, "rights", check_get},
    {"query", NULL, "rights", check_query},
    {"explain", NULL, "rights", require_read},
    {"delete", NULL, "rights", require_write},
    {"remove_rows", NULL, "rights", require_write},
    {"copy", NULL, "rights", check_copy},
    {"move", NULL, "rights", check_move},
    {"flush", NULL, "rights", require_nothing},
    {"snapshot", NULL, "rights", check_snapshot},
    {"drop_snapshot", NULL, "rights", check_drop_snapshot},
    {"publish", NULL, "rights", require_write},
    {"unpublish", NULL, "rights", require_write},
    {"peers", NULL, "rights", require_nothing},
    {"locate", NULL, "rights", check_locate},
    {"leave", NULL, "rights", require_control},
    {"doctor", NULL, "rights", require_control}, /* it loads every plugin that is installed */
    {"status", NULL, "rights", require_control},
    {"reload", NULL, "rights", require_control},
    {"stop", NULL, "rights", require_control},
    {NULL, NULL, "rights", require_admin},
    {NULL},
};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "authentication")},
    .roles = roles,
};
