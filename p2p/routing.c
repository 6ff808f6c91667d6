/* Has each task of a client done at the daemon that owns its object. A draft lies at the daemon that it was sent to. */
#include "routing.h"

#include <sys/param.h>

#include <shore/builtin/turn.h>

#include "everywhere.h"
#include "fragments.h"
#include "local.h"
#include "operations.h"
#include "peers.h"
#include "transfers.h"

/* In seconds, however short the task's timeout. */
#define LEAST_PATIENCE 1.0

/* The owner's own part of a partitioned object has no cells, and so would only mislead a client. */
static bool sees_own_part(const struct visit *visit)
{
    return visit->local &&
           (flag_of(visit->task->client->rights, "peer") || same_text(shore_text(visit->task, "operation"), "query"));
}

static shore_status find_rows(struct visit *visit, enum intent intent, bool in_fragments)
{
    shore_status status = visit_find_source(visit, intent);

    return status == SHORE_OK && in_fragments && visit_needs_map(visit) && !sees_own_part(visit) ? visit_send_map(visit)
                                                                                                 : status;
}

static shore_status route_reading(struct visit *visit)
{
    if (!json_object_get(visit->task->dictionary, "doid") && same_text(shore_text(visit->task, "operation"), "query"))
        return everywhere_run(visit);
    return visit_is_draft(visit) ? SHORE_OK : find_rows(visit, INTENT_READ, true);
}

static shore_status route_snapshot(struct visit *visit)
{
    bool of_store = !json_object_get(visit->task->dictionary, "doid");

    shore_status status = of_store ? SHORE_OK : find_rows(visit, INTENT_READ, true);
    if (status == SHORE_OK && !visit->task->concluded && !visit->task->inner)
        status = everywhere_check_snapshot_name(visit);
    return status == SHORE_OK && of_store ? everywhere_run(visit) : status;
}

static shore_status route_delete(struct visit *visit)
{
    return visit_is_draft(visit) ? SHORE_OK : find_rows(visit, INTENT_CHANGE, shore_text(visit->task, "column"));
}

/* Whoever could set it would have the fragments of any object. Only a handover does. */
static shore_status guard_map(const struct visit *visit)
{
    shore_task *task = visit->task;
    bool touched = json_object_get(json_object_get(task->dictionary, "attributes"), SHORE_PARTITION);
    size_t index;
    json_t *key;

    json_array_foreach(json_object_get(task->dictionary, "remove_attributes"), index, key)
        touched |= same_text(json_string_value(key), SHORE_PARTITION);
    if (!touched || (task->inner && shore_is_inner(visit->doid)))
        return SHORE_OK;
    return task->host->fail(SHORE_INVALID, "the attribute \"" SHORE_PARTITION "\" is SHORE's own");
}

static shore_status route_removal(struct visit *visit)
{
    shore_status status = guard_map(visit);

    if (status == SHORE_OK && json_object_get(visit->task->dictionary, "fragment"))
        return visit->task->host->fail(SHORE_UNSUPPORTED, "no rows can be removed from a partitioned object");
    return status == SHORE_OK && !visit_is_draft(visit) ? find_rows(visit, INTENT_CHANGE, true) : status;
}

static shore_status partition(struct visit *visit, json_t *option)
{
    struct inquiry inquiry = {visit->unit, .until = visit->until};

    if (!same_text(visit->doid, visit->unit))
        return visit->task->host->fail(SHORE_UNSUPPORTED, "only a top-level object can be partitioned");

    shore_status status = fragments_create(visit->cluster, &inquiry, option, &visit->source);
    json_object_del(visit->task->dictionary, "partition");
    return status;
}

static shore_status route_put(struct visit *visit)
{
    shore_task *task = visit->task;
    json_auto_t *option = json_incref(json_object_get(task->dictionary, "partition"));

    shore_status status = guard_map(visit);
    if (status != SHORE_OK || visit_is_draft(visit))
        return status;

    status = visit_find_source(visit, INTENT_CREATE);
    if (status == SHORE_OK && option)
        status = shore_await_turn(task->turn);
    if (status == SHORE_OK && option && visit->source.here)
        status = partition(visit, option);
    return status == SHORE_OK && task->cells && visit_needs_map(visit) ? visit_send_map(visit) : status;
}

static const struct {
    const char *operation;
    visit_rule *rule;
} rules[] = {
    {"put", route_put},         {"get", route_reading},         {"query", route_reading},
    {"explain", route_reading}, {"publish", route_reading},     {"unpublish", route_reading},
    {"delete", route_delete},   {"remove_rows", route_removal}, {"copy", transfers_route},
    {"move", transfers_route},  {"snapshot", route_snapshot},   {"drop_snapshot", everywhere_run},
    {"peers", operation_peers}, {"locate", operation_locate},   {"forget", operation_forget},
    {"leave", operation_leave},
};

static bool is_own_name(const char *doid)
{
    return doid &&
           (strncmp(doid, FRAGMENTS "/", sizeof FRAGMENTS) == 0 || strncmp(doid, TRANSIT "/", sizeof TRANSIT) == 0);
}

static shore_status begin(struct visit *visit)
{
    shore_task *task = visit->task;
    json_t *doid = json_object_get(task->dictionary, "doid");
    const char *route = shore_text(task, "route");

    visit->began = task->host->now();
    visit->timeout = MAX(shore_seconds(task->host->deadline()) - visit->began, LEAST_PATIENCE);
    visit->until = visit->began + visit->timeout;
    visit->local = shore_flag(task, "local");
    visit->redirected = same_text(route, "redirected");
    visit->afresh = same_text(route, "afresh");
    visit->patient = task->patient;
    if (json_is_string(doid) && json_string_length(doid) == strlen(json_string_value(doid)))
        visit->doid = json_string_value(doid);

    task->inner = visit->local && flag_of(task->client->rights, "peer") &&
                  (is_own_name(visit->doid) || is_own_name(shore_text(task, "to_doid")));
    shore_status status = visit_read_unit(visit, visit->doid, &visit->unit);
    return status == SHORE_OK ? peers_await_joining(visit->cluster->peers, visit->until) : status;
}

shore_status routing_enter(void *instance, shore_task *task, void **state)
{
    const char *operation = shore_text(task, "operation");
    size_t index = 0;

    while (index < SHORE_COUNT(rules) && !same_text(rules[index].operation, operation))
        index++;
    if (index == SHORE_COUNT(rules))
        return SHORE_OK;

    struct visit *visit = *state = calloc(1, sizeof *visit);
    if (!visit)
        return fail_memory(instance);
    *visit = (struct visit){instance, task};

    /* Its threads will wait for other tasks, which may be this daemon's own. */
    visit->idle = json_object_get(task->dictionary, "spread");
    if (visit->idle)
        visit->cluster->node->idle(true);

    shore_status status = begin(visit);
    return status == SHORE_OK ? rules[index].rule(visit) : status;
}

/* A reader holds nothing, so its object may have left between the look at it and the reading, and even have come
 * back. */
static bool has_lost_source(const struct visit *visit)
{
    SHORE_AUTO_FREE char *error = strdup(visit->cluster->host->error());
    double seconds = visit->cluster->host->now() - visit->began;
    bool found = true;

    local_find(visit->cluster, visit->unit, NULL, &found, NULL);
    visit->cluster->host->fail(SHORE_NOT_FOUND, "%s", error ? error : "out of memory");
    return !found || ownership_tenure(visit->cluster, visit->unit) < seconds;
}

shore_status routing_exit(void *instance, void *state, json_t *dictionary, shore_status status)
{
    struct visit *visit = state;

    (void)instance;
    if (status == SHORE_NOT_FOUND && visit->found_here && !visit->source.hold && !visit->from_snapshot &&
        !visit->local && !visit->patient && has_lost_source(visit))
        status = SHORE_ELSEWHERE;

    if (visit->asked_doid)
        json_object_set_new(dictionary, "doid", visit->asked_doid);
    whereabouts_clear(&visit->source);
    whereabouts_clear(&visit->target);
    if (visit->idle)
        visit->cluster->node->idle(false);
    json_decref(visit->seen);
    free(visit->unit);
    free(visit);
    return status;
}
