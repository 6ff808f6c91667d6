/* Decides who does a copy or a move. The task has come to the owner of its source. */
#include "transfers.h"

#include "canvass.h"
#include "carriage.h"
#include "fragments.h"
#include "handover.h"
#include "local.h"
#include "peers.h"

struct transfer {
    struct visit *visit;
    bool moving;
    bool of_column;
    const char *to;
    char *to_unit;
    shore_identity node; /* that the target is to be at; empty for any */
    bool abroad;         /* which is a peer */
};

static shore_status read_node(struct transfer *transfer)
{
    struct cluster *cluster = transfer->visit->cluster;
    json_t *name = json_object_get(transfer->visit->task->dictionary, "to_node");

    shore_status status = name ? peers_resolve(cluster->peers, json_string_value(name), &transfer->node) : SHORE_OK;
    transfer->abroad = name && status == SHORE_OK && !same_text(transfer->node.text, peers_self(cluster->peers).text);
    return status;
}

/* A move that is sent again may find the object at its target already. */
static shore_status hand_over(const struct transfer *transfer)
{
    struct visit *visit = transfer->visit;
    shore_task *task = visit->task;

    if (transfer->abroad && json_object_get(task->dictionary, "expect"))
        return task->host->fail(SHORE_INVALID, "the option \"expect\" does not apply to a move to another daemon");
    task->concluded = transfer->abroad || !json_object_get(task->dictionary, "backend");
    if (!transfer->abroad)
        return SHORE_OK;

    whereabouts_clear(&visit->source);
    return handover_run(visit->cluster, visit->unit, transfer->node.text, task->dictionary, visit->timeout);
}

static shore_status find_target(const struct transfer *transfer)
{
    struct visit *visit = transfer->visit;
    struct whereabouts *target = &visit->target;
    struct inquiry inquiry = {transfer->to_unit, .intent = transfer->abroad ? INTENT_READ : INTENT_CREATE,
                              .afresh = true, .until = visit->until};
    shore_status status = SHORE_OK;

    if (visit->source.hold && same_text(visit->unit, transfer->to_unit))
        *target = (struct whereabouts){.here = true, .partition = json_incref(visit->source.partition)};
    else
        status = ownership_find(visit->cluster, &inquiry, target);

    shore_identity owner = target->here ? peers_self(visit->cluster->peers) : target->owner;
    if (status != SHORE_OK || !*transfer->node.text || !*owner.text || same_text(owner.text, transfer->node.text))
        return status;
    return visit->cluster->host->fail(SHORE_EXISTS, "the object \"%s\" is at %s, and so is all that goes into it",
                                      transfer->to_unit, canvass_name(visit->cluster, owner.text).text);
}

/* Only a client can put rows where they belong, and gather them from there. */
static shore_status leave_to_client(const struct transfer *transfer, bool into_fragments)
{
    shore_task *task = transfer->visit->task;

    if (transfer->moving || shore_flag(task, "draft"))
        return task->host->fail(SHORE_UNSUPPORTED, "%s",
                                transfer->moving ? "this would take rows into or out of fragments; "
                                                   "copy them, and delete the source"
                                                 : "a draft cannot be copied into or out of fragments");

    shore_status status = shore_answer(task, "carry", json_string(into_fragments ? "into" : "out"));
    return status == SHORE_OK ? task->host->fail(SHORE_ELSEWHERE, "the rows must pass through the client") : status;
}

/* Steps that cannot be sorted are for the corrector to refuse. */
static bool has_transforming_steps(const shore_task *task)
{
    json_auto_t *transforming = json_array();
    json_auto_t *storing = json_array();
    const char *column = shore_text(task, shore_text(task, "to_column") ? "to_column" : "column");

    task->core->sort_steps(task->core, json_object_get(task->dictionary, "process"), column, SHORE_STEPS_STRICT,
                           &(shore_steps){transforming, storing});
    return json_array_size(transforming) > 0;
}

/* The task goes on here, and its steps see all rows of a partitioned object. */
static shore_status run_steps_here(struct visit *visit)
{
    if (!visit->source.partition || !same_text(visit->doid, visit->unit))
        return SHORE_OK;
    if (!visit->idle)
        visit->cluster->node->idle(true);
    visit->idle = true;
    return add_keys(visit->cluster, visit->task->dictionary, json_pack("{s:{}}", "spread"));
}

/* Steps run with the rights of their sender, which a daemon that carried the cells would not have. */
static shore_status route_result(const struct transfer *transfer, bool into_fragments)
{
    shore_task *task = transfer->visit->task;

    if (transfer->visit->target.here && !into_fragments)
        return run_steps_here(transfer->visit);
    if (shore_flag(task, "draft"))
        return task->host->fail(SHORE_UNSUPPORTED,
                                "steps transform a draft only into an ordinary object at its daemon");
    return leave_to_client(transfer, into_fragments);
}

static shore_status route_partitioned(const struct transfer *transfer, bool into_fragments)
{
    struct visit *visit = transfer->visit;
    shore_task *task = visit->task;
    bool whole = !transfer->of_column && same_text(transfer->to, transfer->to_unit);
    bool reworked =
        json_object_get(task->dictionary, "where") || json_array_size(json_object_get(task->dictionary, "process")) > 0;

    if (!whole || reworked || shore_flag(task, "draft"))
        return leave_to_client(transfer, into_fragments);
    if (!visit->target.here)
        return task->host->fail(SHORE_UNSUPPORTED,
                                "a partitioned object gets its new name at the daemon that has it; %s",
                                transfer->abroad ? "move it to the other afterwards" : "delete the target first");
    if (transfer->moving && json_object_get(task->dictionary, "backend"))
        return task->host->fail(SHORE_UNSUPPORTED, "a partitioned object moves to a backend column by column");
    if (transfer->moving || (same_text(transfer->to, visit->doid) && !visit->from_snapshot))
        return SHORE_OK;

    shore_status status = visit_recall(visit);
    return status == SHORE_OK && !task->concluded
               ? fragments_copy(visit->cluster, task, visit->source.partition, visit->until)
               : status;
}

static shore_status route_to_target(const struct transfer *transfer)
{
    struct visit *visit = transfer->visit;

    shore_status status = find_target(transfer);
    if (status != SHORE_OK)
        return status;

    bool into_fragments = transfer->of_column && visit->target.partition && same_text(transfer->to, transfer->to_unit);
    if (into_fragments && same_text(transfer->to, visit->doid) && !visit->from_snapshot && visit_needs_map(visit))
        return visit_send_map(visit);
    if (!transfer->moving && has_transforming_steps(visit->task))
        return route_result(transfer, into_fragments);
    if (into_fragments || visit_needs_map(visit))
        return route_partitioned(transfer, into_fragments);
    if (visit->target.here)
        return SHORE_OK;

    /* The calls that do it come back as tasks of their own. */
    shore_identity peer = transfer->abroad ? transfer->node : visit->target.owner;
    whereabouts_clear(&visit->source);
    return carriage_do_task(visit->cluster, visit->task, peer.text, visit->timeout);
}

/* The task can only fail, or repeat one that was done. Its source must not appear meanwhile, since its target has no
 * grant. */
static shore_status go_without_source(struct visit *visit)
{
    const shore_host *host = visit->cluster->host;
    bool found = false;

    if (visit->from_snapshot)
        return host->fail(SHORE_NOT_FOUND, "there is no snapshot \"%s\" with the object",
                          shore_text(visit->task, "as_of"));

    shore_status status = hold_take(visit->cluster->holds, visit->unit, visit->until, &visit->source.hold);
    if (status == SHORE_OK)
        status = local_find(visit->cluster, visit->unit, NULL, &found, NULL);
    if (status == SHORE_OK && (found || hold_is_settled(visit->source.hold)))
        return host->fail(SHORE_ELSEWHERE, "the object has just been created");
    return status;
}

/* A copy within a unit holds it from the start. Otherwise the unit could leave before the target is found. */
static bool changes_source_unit(const struct transfer *transfer)
{
    const shore_task *task = transfer->visit->task;
    const char *doid = transfer->visit->doid;

    if (transfer->moving || !doid || !transfer->to || shore_text(task, "as_of") || shore_flag(task, "to_draft"))
        return transfer->moving;

    size_t length = shore_top_level_length(doid);
    return shore_top_level_length(transfer->to) == length && strncmp(doid, transfer->to, length) == 0;
}

shore_status transfers_route(struct visit *visit)
{
    shore_task *task = visit->task;
    bool drafted = visit_is_draft(visit);
    SHORE_AUTO_FREE char *to_unit = NULL;
    struct transfer transfer = {visit, same_text(shore_text(task, "operation"), "move"), shore_text(task, "column"),
                                shore_text(task, "to_doid")};

    shore_status status =
        drafted ? SHORE_OK : visit_find_source(visit, changes_source_unit(&transfer) ? INTENT_CHANGE : INTENT_READ);
    if (status != SHORE_OK || task->concluded)
        return status;
    status = read_node(&transfer);
    transfer.to = shore_text(task, "to_doid"); /* which may have become a fragment's */
    if (status == SHORE_OK)
        status = visit_read_unit(visit, transfer.to, &to_unit);
    if (status != SHORE_OK || !to_unit || !visit->doid)
        return status;

    if (!drafted && visit->unit && !visit->source.here)
        return go_without_source(visit);
    if (json_object_get(task->dictionary, "for_carriage"))
        return run_steps_here(visit);
    if (shore_flag(task, "to_draft"))
        return visit_needs_map(visit) ? task->host->fail(SHORE_UNSUPPORTED, "a partitioned object has no drafts")
                                      : SHORE_OK;
    if (json_object_get(task->dictionary, "fragment") && transfer.of_column && same_text(transfer.to, visit->doid))
        return SHORE_OK;
    if (json_object_get(task->dictionary, "fragment"))
        return task->host->fail(SHORE_INVALID,
                                "with the option \"fragment\" only a column is copied or moved, in its object");

    transfer.to_unit = to_unit;
    if (transfer.moving && !drafted && !transfer.of_column && *transfer.node.text &&
        same_text(transfer.to, visit->doid) && same_text(visit->doid, visit->unit))
        return hand_over(&transfer);
    return route_to_target(&transfer);
}
