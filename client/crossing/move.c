/* Moves to another store, so that no put at either end is lost.
 *
 * A source that has not changed is deleted after its copy is published. Writers could go on for ever, so one that has
 * changed is renamed and carried again. Their later puts make a new source, as after any move.
 */
#include "move.h"

#include "../library.h"

static shore_status find_revision(shore_t *store, const shore_ref *at, bool draft, json_t **revision)
{
    json_auto_t *report = NULL;

    shore_status status = library_query(store, at->doid, at->column, &report,
                                        json_pack("{sb sb ss}", "revision", true, "draft", draft, "omit", "columns"));
    *revision = json_incref(json_object_get(report, "revision"));
    return status;
}

static shore_status delete_at(const struct crossing *crossing, shore_t *store, const shore_ref *at, json_t *revision)
{
    return library_delete(
        store, at->doid, at->column,
        json_pack("{sO* ss}", "if_revision", revision, "ack", crossing->asked_durable ? "durable" : "committed"));
}

/* `published` is the revision of what this move has put at the target already, or NULL. */
static shore_status carry_again(struct crossing *crossing, const shore_ref *aside, json_t *published)
{
    shore_t *target = crossing->carrier.target;
    const shore_ref *draft = &crossing->draft;

    shore_status status =
        published ? SHORE_OK : library_delete(target, draft->doid, draft->column, json_pack("{sb}", "draft", true));
    if (status == SHORE_OK)
        status = draft_make(crossing, aside);
    if (status != SHORE_OK || !published)
        return status == SHORE_OK ? draft_publish(crossing) : status;

    status = delete_at(crossing, target, &crossing->to, published);
    if (status == SHORE_CHANGED)
        return fail(status, "both the source and the target were written meanwhile");
    crossing->overwrite = false;
    return status == SHORE_OK || status == SHORE_NOT_FOUND ? draft_publish(crossing) : status;
}

static shore_status catch_up(struct crossing *crossing, const shore_ref *from, json_t *published)
{
    shore_t *source = crossing->carrier.source;
    json_auto_t *name = json_sprintf("%s.moving-%08x", from->column ? from->column : from->doid, arc4random());
    shore_ref aside = *from;
    struct failure failure = {0};

    *(from->column ? &aside.column : &aside.doid) = json_string_value(name);
    shore_status status = name ? library_transfer(shore_move, source, from, &aside, json_object()) : fail_memory();
    if (status != SHORE_OK)
        return fail(SHORE_CHANGED, "the source was written meanwhile, and stays: %s", error_message());

    failure_keep(&failure, carry_again(crossing, &aside, published));
    if (failure.status == SHORE_OK)
        return delete_at(crossing, source, &aside, NULL);
    if (library_transfer(shore_move, source, &aside, from, json_object()) == SHORE_OK)
        return failure_raise(&failure);
    return fail(failure.status, "%s; the source is now named %s", failure.message, json_string_value(name));
}

shore_status move_across(struct crossing *crossing, const shore_ref *from)
{
    shore_t *source = crossing->carrier.source;
    json_auto_t *before = NULL;
    json_auto_t *after = NULL;
    json_auto_t *drafted = NULL;

    shore_status status = find_revision(source, from, false, &before);
    if (status == SHORE_OK)
        status = draft_make(crossing, from);
    if (status == SHORE_OK)
        status = find_revision(crossing->carrier.target, &crossing->draft, true, &drafted);
    if (status == SHORE_OK)
        status = find_revision(source, from, false, &after);
    if (status != SHORE_OK)
        return status;
    if (!json_equal(before, after))
        return catch_up(crossing, from, NULL);

    status = draft_publish(crossing);
    if (status != SHORE_OK)
        return status;
    status = delete_at(crossing, source, from, before);
    if (status == SHORE_CHANGED)
        return catch_up(crossing, from, drafted);
    return status == SHORE_OK ? SHORE_OK
                              : fail(status, "the target is complete, but the source stays: %s", error_message());
}
