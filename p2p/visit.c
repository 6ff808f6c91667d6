/* A client's task as the router sees it. */
#include "visit.h"

#include "canvass.h"
#include "fragments.h"
#include "local.h"

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

shore_status visit_read_unit(const struct visit *visit, const char *doid, char **unit)
{
    size_t length = doid ? shore_top_level_length(doid) : 0;

    *unit = NULL;
    if (doid && starts_with(doid, FRAGMENTS "/") && visit->task->inner)
        length = strlen(doid);
    if (length == 0 || strlen(doid) > SHORE_MAX_NAME || strstr(doid, "//") || doid[strlen(doid) - 1] == '/')
        return SHORE_OK;
    *unit = strndup(doid, length);
    return *unit ? SHORE_OK : fail_memory(visit->cluster);
}

shore_status visit_name_node(const struct visit *visit, const char *id)
{
    return add_keys(visit->cluster, visit->task->reply,
                    json_pack("{s:s, s:s}", "node", id, "location", canvass_name(visit->cluster, id).text));
}

shore_status visit_find_receipt(const struct visit *visit, shore_outcome *outcome)
{
    const shore_task *task = visit->task;
    shore_receipt receipt = {shore_text(task, "request_id"),
                             (uint64_t)json_integer_value(json_object_get(task->dictionary, "request_serial"))};

    return task->core->catalog->recall(task->core->catalog_instance, receipt, outcome);
}

shore_status visit_recall(struct visit *visit)
{
    shore_task *task = visit->task;
    shore_outcome outcome = {0};

    shore_status status =
        json_object_get(task->dictionary, "request_serial") ? visit_find_receipt(visit, &outcome) : SHORE_OK;
    if (status != SHORE_OK || !outcome.repeated)
        return status;

    task->concluded = true;
    return add_keys(visit->cluster, task->reply,
                    json_pack("{s:I, s:b}", "row", (json_int_t)outcome.row, "repeated", true));
}

static shore_status redirect(struct visit *visit)
{
    const shore_host *host = visit->cluster->host;
    const char *owner = visit->source.owner.text;

    if (!*owner)
        return host->fail(SHORE_ELSEWHERE, "the object is not at %s", host->location);
    shore_status status = visit_name_node(visit, owner);
    return status == SHORE_OK
               ? host->fail(SHORE_ELSEWHERE, "the object is at %s", canvass_name(visit->cluster, owner).text)
               : status;
}

/* A handle's own snapshot lies where the object was when it was taken, so there is nobody to ask about it. */
static shore_status find_unit(struct visit *visit, struct inquiry *inquiry)
{
    shore_task *task = visit->task;
    shore_name drafted = {visit->unit, .snapshot = inquiry->snapshot, .session = task->session};

    if (!inquiry->snapshot || !shore_flag(task, "draft"))
        return ownership_find(visit->cluster, inquiry, &visit->source);

    inquiry->snapshot = NULL;
    shore_status status = task->core->catalog->find_attribute(task->core->catalog_instance, &drafted, SHORE_PARTITION,
                                                              &visit->source.partition);
    visit->source.here = status == SHORE_OK;
    return status == SHORE_NOT_FOUND ? ownership_find(visit->cluster, inquiry, &visit->source) : status;
}

/* The option is the id of a map, for the object's own part, or that and a number. */
static shore_status read_fragment(struct visit *visit, shore_identity *id, bool *numbered)
{
    json_t *option = json_object_get(visit->task->dictionary, "fragment");
    const char *text = json_is_string(option) ? json_string_value(option) : "";
    unsigned number = 0;
    int end = 0;

    /* NOLINTNEXTLINE(cert-err34-c): four digits cannot overflow */
    int fields = sscanf(text, "%16[0-9a-f]%n/%4u%n", id->text, &end, &number, &end);
    if (fields < 1 || text[end] || !same_text(visit->doid, visit->unit))
        return visit->cluster->host->fail(SHORE_INVALID,
                                          "the option \"fragment\" must be ID or ID/NUMBER, of a top-level object");

    *numbered = fields == 2;
    if (!*numbered)
        return SHORE_OK;
    free(visit->unit);
    if (asprintf(&visit->unit, FRAGMENTS "/%s/%u", id->text, number) >= 0)
        return SHORE_OK;
    visit->unit = NULL;
    return fail_memory(visit->cluster);
}

/* The rights were those to the object, so the fragment must be shown to be its. */
static shore_status turn_to_fragment(struct visit *visit, const struct inquiry *found, const char *id)
{
    shore_task *task = visit->task;
    struct inquiry inquiry = {visit->doid, found->snapshot, .afresh = true, .until = visit->until};
    const char *to = shore_text(task, "to_doid");

    if (to && !same_text(to, visit->doid))
        return task->host->fail(SHORE_INVALID, "nothing can be copied or moved out of a fragment");
    shore_status status = fragments_vouch(visit->cluster, &inquiry, id);
    if (status != SHORE_OK)
        return status;

    task->inner = true;
    visit->asked_doid = json_incref(json_object_get(task->dictionary, "doid"));
    task->object = json_string_value(visit->asked_doid);
    visit->doid = visit->unit;
    return add_keys(visit->cluster, task->dictionary,
                    json_pack("{s:s, s:s*}", "doid", visit->unit, "to_doid", to ? visit->unit : NULL));
}

static shore_status check_map(struct visit *visit, const char *id)
{
    if (same_text(text_of(visit->source.partition, "id"), id))
        return SHORE_OK;
    return visit_send_map(visit);
}

shore_status visit_find_source(struct visit *visit, enum intent intent)
{
    shore_task *task = visit->task;
    shore_identity id = {""};
    bool numbered = false;

    shore_status status =
        json_object_get(task->dictionary, "fragment") ? read_fragment(visit, &id, &numbered) : SHORE_OK;
    if (status != SHORE_OK || !visit->unit)
        return status;

    intent = *id.text && intent == INTENT_CREATE ? INTENT_CHANGE : intent;
    struct inquiry inquiry = {visit->unit,
                              shore_text(task, "as_of"),
                              intent,
                              visit->redirected || (visit->local && intent != INTENT_CREATE),
                              visit->afresh || visit->local,
                              visit->until};
    visit->from_snapshot = inquiry.snapshot;
    status = find_unit(visit, &inquiry);
    visit->found_here = visit->source.here;
    if (status == SHORE_OK && !visit->source.here)
        status = visit_recall(visit);
    if (status != SHORE_OK || task->concluded)
        return status;

    if (!visit->source.here && (visit->redirected || *visit->source.owner.text))
        return redirect(visit);
    if (!visit->source.here && numbered)
        return task->host->fail(SHORE_DAMAGED,
                                "the fragment %s is nowhere: its daemon was forgotten, or the object deleted",
                                strrchr(visit->unit, '/') + 1);
    if (!*id.text)
        return SHORE_OK;
    return numbered ? turn_to_fragment(visit, &inquiry, id.text) : check_map(visit, id.text);
}

bool visit_is_draft(const struct visit *visit)
{
    return shore_flag(visit->task, "draft") && !shore_text(visit->task, "as_of");
}

bool visit_needs_map(const struct visit *visit)
{
    return visit->source.partition && same_text(visit->doid, visit->unit) &&
           !json_object_get(visit->task->dictionary, "fragment");
}

shore_status visit_send_map(const struct visit *visit)
{
    shore_status status = shore_answer(visit->task, "partition",
                                       visit->source.partition ? json_incref(visit->source.partition) : json_null());

    if (status != SHORE_OK)
        return status;
    return visit->cluster->host->fail(SHORE_ELSEWHERE, "%s",
                                      visit->local ? "the object is partitioned, so its rows are not \"local\""
                                                   : "the task must follow the object's present map");
}
