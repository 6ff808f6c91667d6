/* Tasks about the whole store, which in a cluster are about those of all daemons. */
#include "everywhere.h"

#include "canvass.h"
#include "local.h"
#include "membership.h"
#include "peers.h"

shore_status everywhere_answer(struct cluster *cluster, json_t *question, json_t *answer)
{
    json_t *task = json_object_get(question, "task");
    const char *operation = text_of(task, "operation");
    json_auto_t *reply = NULL;

    if (!same_text(operation, "query") && !same_text(operation, "snapshot") && !same_text(operation, "drop_snapshot"))
        return cluster->host->fail(SHORE_INVALID, "a peer may only list the store, and make and drop snapshots of it");

    shore_status status = cluster->node->run(cluster->node, shore_json_copy(task), 0, &reply);
    return status == SHORE_OK ? add_keys(cluster, answer, json_incref(reply)) : status;
}

static int compare_names(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

/* An object that is moving may be in two of them. */
static shore_status merge_objects(const shore_task *task, json_t *answers, json_t *merged)
{
    const char **names = NULL;
    size_t count = 0;
    const char *id;
    json_t *answer;

    json_object_foreach(answers, id, answer) {
        json_t *objects = json_object_get(answer, "objects");
        for (size_t i = 0; i < json_array_size(objects); i++) {
            const char *name = json_string_value(json_array_get(objects, i));
            if (!name || (task->may_see && !task->may_see(task, name)))
                continue;
            names = task->host->grow(task->arena, (void *)names, count, sizeof *names);
            if (!names)
                return SHORE_NO_MEMORY;
            names[count++] = name;
        }
    }

    if (names)
        qsort((void *)names, count, sizeof *names, compare_names);
    for (size_t i = 0; i < count; i++) {
        if ((i == 0 || !same_text(names[i], names[i - 1])) && json_array_append_new(merged, json_string(names[i])) != 0)
            return shore_out_of_memory(task);
    }
    return SHORE_OK;
}

/* A snapshot of the store is one on each daemon. */
static shore_status merge_snapshots(const shore_task *task, json_t *answers, json_t *merged)
{
    json_auto_t *seen = json_object();
    int failed = 0;
    const char *id;
    json_t *answer;
    size_t index;
    json_t *snapshot;

    json_object_foreach(answers, id, answer) {
        json_array_foreach(json_object_get(answer, "snapshots"), index, snapshot) {
            const char *doid = text_of(snapshot, "doid");
            const char *name = text_of(snapshot, "name");
            if ((task->may_see && !task->may_see(task, doid)) || !name || (!doid && json_object_get(seen, name)))
                continue;
            failed |= json_array_append(merged, snapshot) || (!doid && json_object_set(seen, name, json_true()));
        }
    }
    return failed ? shore_out_of_memory(task) : SHORE_OK;
}

/* Takes the answers with this failure out, and adds the URLs of their daemons to a list. */
static shore_status set_aside(struct cluster *cluster, json_t *answers, shore_status failure, json_t *urls)
{
    const char *id;
    json_t *answer;
    void *next;

    json_object_foreach_safe(answers, next, id, answer) {
        if (json_integer_value(json_object_get(answer, "failure")) != failure)
            continue;
        if (json_array_append_new(urls, json_string(canvass_name(cluster, id).text)) != 0)
            return fail_memory(cluster);
        json_object_del(answers, id);
    }
    return SHORE_OK;
}

static shore_status list(struct visit *visit, json_t *answers)
{
    shore_task *task = visit->task;
    json_auto_t *silent = json_array();

    shore_status status = set_aside(visit->cluster, answers, SHORE_UNREACHABLE, silent);
    if (status == SHORE_OK)
        status = canvass_require(visit->cluster, answers);
    if (status == SHORE_OK)
        status = add_keys(visit->cluster, task->reply,
                          json_pack("{s:[], s:[], s:o, s:O*}", "objects", "snapshots", "location",
                                    task->host->text_to_json(task->host->location), "unreachable",
                                    json_array_size(silent) ? silent : NULL));
    if (status == SHORE_OK)
        status = merge_objects(task, answers, json_object_get(task->reply, "objects"));
    return status == SHORE_OK ? merge_snapshots(task, answers, json_object_get(task->reply, "snapshots")) : status;
}

shore_status everywhere_answer_name(struct cluster *cluster, json_t *question, json_t *answer)
{
    json_auto_t *names = NULL;
    bool taken = false;

    shore_status status = local_list_snapshots(cluster, &names);
    for (size_t i = 0; i < json_array_size(names); i++)
        taken |= json_equal(json_array_get(names, i), json_object_get(question, "name"));
    return status == SHORE_OK ? add_keys(cluster, answer, json_pack("{s:b}", "have", taken)) : status;
}

static bool is_own_affair(const struct visit *visit)
{
    return visit->local || shore_flag(visit->task, "draft") || membership_is_alone(visit->cluster);
}

/* A silent peer must not keep others from taking snapshots, so it counts as not having the name. */
shore_status everywhere_check_snapshot_name(struct visit *visit)
{
    struct cluster *cluster = visit->cluster;
    shore_task *task = visit->task;
    const char *name = shore_text(task, "name");
    json_auto_t *answers = NULL;
    shore_outcome outcome = {0};
    const char *id;
    json_t *answer;

    if (!name || is_own_affair(visit))
        return SHORE_OK;
    shore_status status = visit_find_receipt(visit, &outcome);
    if (status == SHORE_OK && !outcome.repeated)
        status = canvass_with_self(cluster, json_pack("{s:s, s:s}", "ask", "snapshot", "name", name),
                                   canvass_deadline(cluster, (cluster->host->now() + visit->until) / 2),
                                   everywhere_answer_name, &answers);

    /* With a request_id of the caller's own, only the stages can tell a repeat. */
    if (!json_object_get(task->dictionary, "request_serial") && json_object_get(task->dictionary, "request_id") &&
        flag_of(json_object_get(answers, peers_self(cluster->peers).text), "have"))
        return status;
    json_object_foreach(answers, id, answer) {
        if (flag_of(answer, "have"))
            return task->host->fail(SHORE_EXISTS, "there is a snapshot \"%s\" already, at %s", name,
                                    canvass_name(cluster, id).text);
    }
    return status;
}

/* A question may arrive twice, so a change needs an id. */
static json_t *task_for_all(const shore_task *task, bool listing)
{
    json_t *copy = shore_json_copy(task->dictionary);

    json_object_del(copy, "profiling");
    json_object_del(copy, "workflow");
    bool needs_id = !listing && !json_object_get(copy, "request_id");
    return shore_json_with(copy, "request_id", needs_id ? random_identity().text : NULL);
}

shore_status everywhere_run(struct visit *visit)
{
    struct cluster *cluster = visit->cluster;
    shore_task *task = visit->task;
    bool listing = same_text(shore_text(task, "operation"), "query");
    json_auto_t *answers = NULL;
    json_auto_t *without = json_array();

    if (is_own_affair(visit))
        return SHORE_OK;

    task->concluded = true;
    shore_status status = canvass_with_self(
        cluster, json_pack("{s:s, s:o}", "ask", "task", "task", task_for_all(task, listing)),
        listing ? canvass_deadline(cluster, visit->until) : visit->until, everywhere_answer, &answers);
    if (status == SHORE_OK)
        status = set_aside(cluster, answers, SHORE_NOT_FOUND, without);
    if (status == SHORE_OK && json_object_size(answers) == 0)
        return task->host->fail(SHORE_NOT_FOUND, "there is no snapshot \"%s\"",
                                shore_text(task, listing ? "as_of" : "name"));
    if (status != SHORE_OK)
        return status;
    return listing ? list(visit, answers) : canvass_require(cluster, answers);
}
