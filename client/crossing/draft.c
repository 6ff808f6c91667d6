/* The two halves of a copy to another store: making a draft there, and publishing it. */
#include "draft.h"

#include <sys/param.h>

#include "../json_keys.h"
#include "../library.h"

static const char *const reworking[] = {"slice", "level", "process", "on_put", "on_get", "with_coordinates", NULL};

bool crossing_reworks(const struct crossing *crossing)
{
    bool found = false;

    for (const char *const *key = reworking; *key; key++)
        found |= json_object_get(crossing->options, *key) != NULL;
    return found;
}

static shore_status digest(shore_t *store, const shore_ref *at, json_t *state, json_t **digest)
{
    json_auto_t *options = json_pack("{sb ss}", "digest", true, "omit", "columns");
    json_auto_t *report = NULL;

    if (json_object_update(options, state) != 0)
        return fail_memory();
    shore_status status = library_query(store, at->doid, at->column, &report, json_incref(options));
    *digest = json_incref(json_object_get(report, "digest"));
    return status;
}

/* Each store reads its own cells for this, so none cross the network again. */
static shore_status verify(const struct carrier *carrier, const shore_ref *from, const shore_ref *to)
{
    json_auto_t *draft = json_pack("{sb}", "draft", true);
    json_auto_t *expected = NULL;
    json_auto_t *found = NULL;

    shore_status status = digest(carrier->source, from, carrier->state, &expected);
    if (status == SHORE_OK)
        status = digest(carrier->target, to, draft, &found);
    if (status == SHORE_OK && !json_equal(expected, found))
        return fail(SHORE_DAMAGED, "the target does not read back as the source does, which therefore stays");
    return status;
}

/* A move is durable unless the caller has named a backend that cannot be. */
static shore_status make_durable(struct crossing *crossing)
{
    shore_status status = library_checked(shore_flush(crossing->carrier.target, "{\"ack\": \"durable\"}"));

    crossing->durable = status == SHORE_OK;
    if (status != SHORE_UNSUPPORTED || crossing->asked_durable)
        return status;
    if (!crossing->carrier.backend)
        return fail(status, "the target's default backend is volatile; to move there, name it in \"backend\"");
    return SHORE_OK;
}

static shore_status carry(struct crossing *crossing, const shore_ref *from)
{
    shore_ref *draft = &crossing->draft;
    bool alone = from->column && !json_object_get(crossing->options, "with_coordinates");
    uint64_t end = 0;

    *draft = (shore_ref){crossing->to.doid, alone ? crossing->to.column : from->column, from->row, from->rows};
    shore_status status = alone ? carry_column(&crossing->carrier, from, draft, &end)
                                : carry_object(&crossing->carrier, from->doid, draft->doid);
    if (!crossing_is_whole(from, &crossing->to))
        draft->rows = MAX(end, from->row) - from->row;
    if (status == SHORE_OK)
        status = library_checked(shore_flush(crossing->carrier.target, NULL));
    return status == SHORE_OK && crossing->moving ? verify(&crossing->carrier, from, draft) : status;
}

shore_status draft_make(struct crossing *crossing, const shore_ref *from)
{
    struct carrier *carrier = &crossing->carrier;
    json_t *as_of = json_object_get(crossing->options, "as_of");
    json_auto_t *snapshot = json_pack("{ss sb}", "name", CROSSING_SNAPSHOT, "draft", true);
    json_auto_t *state =
        as_of ? json_pack("{sO}", "as_of", as_of) : json_pack("{ss sb}", "as_of", CROSSING_SNAPSHOT, "draft", true);
    bool frozen = as_of || crossing->derived;

    carrier->state = state;
    shore_status status =
        frozen ? SHORE_OK : library_manage(carrier->source, "snapshot", from->doid, NULL, json_incref(snapshot));
    if (status == SHORE_OK)
        status = state ? carry(crossing, from) : fail_memory();
    if (status == SHORE_OK && !frozen)
        status = library_manage(carrier->source, "drop_snapshot", NULL, NULL, json_incref(snapshot));
    return status == SHORE_OK && (crossing->moving || crossing->asked_durable) ? make_durable(crossing) : status;
}

shore_status draft_publish(const struct crossing *crossing)
{
    bool whole = crossing_is_whole(&crossing->draft, &crossing->to) && !crossing_reworks(crossing);
    json_t *given = json_object_get(crossing->options, "provenance");
    json_auto_t *options =
        json_pack("{so sO* sO* sb sb ss sO* sO*}", "provenance",
                  given ? json_incref(given) : json_pack("{sO}", "source", crossing->source), "request_id",
                  json_object_get(crossing->options, "request_id"), "request_serial",
                  json_object_get(crossing->options, "request_serial"), "draft", true, "overwrite", crossing->overwrite,
                  "ack", crossing->durable ? "durable" : "committed", "backend", crossing->carrier.backend, "to_node",
                  json_object_get(crossing->options, "to_node"));

    if (copy_keys(options, crossing->options, reworking) != 0)
        return fail_memory();
    return library_transfer(whole ? shore_move : shore_copy, crossing->carrier.target, &crossing->draft, &crossing->to,
                            json_incref(options));
}
