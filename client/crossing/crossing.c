/* Copies and moves to another store.
 *
 * A snapshot of the source is carried into a draft at the target, which one call then publishes. Both ends get handles
 * of their own, so that the caller's defaults do not apply, and a failure or a kill leaves neither snapshot nor draft.
 */
#include "crossing.h"

#include "../json_keys.h"
#include "../library.h"
#include "../reply.h"
#include "core/options.h"
#include "derive.h"
#include "move.h"

static shore_status check_options(json_t *options, const char *operation)
{
    static const shore_option accepted[] = {
        {"ack"},
        {"as_of", "copy"},
        {"backend"},
        {"level", "copy"},
        {"on_get", "copy"},
        {"on_put", "copy"},
        {"overwrite"},
        {"process", "copy"},
        {"slice", "copy"},
        {"timeout"},
        {"to_key"},
        {"to_server_key"},
        {"to_url"},
        {"where", "copy"},
        {"local"},
        {"provenance"},
        {"request_id", "copy"},
        {"request_serial", "copy"},
        {"to_node", "copy"},
        {"with_coordinates", "copy"},
        {NULL},
    };
    json_auto_t *known = NULL;
    json_t *overwrite = json_object_get(options, "overwrite");
    const char *key;
    json_t *value;

    shore_status status = options_learn(&known, accepted);
    json_object_foreach(options, key, value) {
        if (status == SHORE_OK && !options_apply(known, key, operation))
            status = fail(SHORE_INVALID, "the option \"%s\" does not apply to a %s with \"to_url\"", key, operation);
    }
    if (status == SHORE_OK && json_string_length(json_object_get(options, "to_url")) == 0)
        return fail(SHORE_INVALID, "the option \"to_url\" must be the URL of a store");
    if (status == SHORE_OK && overwrite && !json_is_boolean(overwrite))
        return fail(SHORE_INVALID, "the option \"overwrite\" must be true or false");
    return status;
}

static shore_status check_names(bool moving, const shore_ref *from, const shore_ref *to, json_t *options)
{
    if (!from || !from->doid || !to || !to->doid)
        return fail(SHORE_INVALID, "the doids of the source and the target are needed");
    if (!from->column && (to->column || json_object_get(options, "slice")))
        return fail(SHORE_INVALID, "the source is a whole object, so it takes no slice and no target column");
    if (json_object_get(options, "where") && json_integer_value(json_object_get(options, "level")) > 0)
        return fail(SHORE_INVALID, "the options \"where\" and \"level\" do not go together");
    if (from->column && from->row == SHORE_APPEND)
        return fail(SHORE_INVALID, "SHORE_APPEND is not a row to copy from");
    if (moving && from->column && (from->row != 0 || from->rows != SHORE_ALL_ROWS || to->row != 0))
        return fail(SHORE_INVALID, "part of a column cannot be moved; copy it");
    return SHORE_OK;
}

/* The handle's default backend is one of the source's. */
static shore_status add_defaults(json_t *options, json_t *defaults, bool moving)
{
    json_auto_t *inherited = json_object();

    if (copy_keys(inherited, defaults, KEYS("ack", "draft", "overwrite", "timeout")) != 0 ||
        (!moving && copy_keys(inherited, defaults, KEYS("as_of", "slice")) != 0) ||
        json_object_update_missing(options, inherited) != 0)
        return fail_memory();

    json_auto_t *ack = json_pack("{sO*}", "ack", json_object_get(options, "ack"));
    return options_check_defaults(ack);
}

static json_t *setting(json_t *options, const char *key, const char *inherited)
{
    return json_object_get(options, key) ? json_incref(json_object_get(options, key)) : json_string_nocheck(inherited);
}

shore_status crossing_open_target(const shore_t *store, json_t *options, shore_t **target)
{
    const struct link_settings *own = &store->address.settings;

    return library_connect(target, json_string_value(json_object_get(options, "to_url")),
                           json_pack("{sO* sO* so* so*}", "timeout", json_object_get(options, "timeout"), "local",
                                     json_object_get(options, "local"), "key", setting(options, "to_key", own->key),
                                     "server_key", setting(options, "to_server_key", own->server_key)));
}

static shore_status open_ends(struct carrier *carrier, const shore_t *store, json_t *options)
{
    const struct link_settings *own = &store->address.settings;

    shore_status status = library_connect(
        &carrier->source, store->address.url,
        json_pack("{sO* sO* sO* so* so* so*}", "timeout", json_object_get(options, "timeout"), "local",
                  json_object_get(options, "local"), "workflow", json_object_get(store->defaults, "workflow"), "config",
                  json_string_nocheck(own->config), "key", json_string_nocheck(own->key), "server_key",
                  json_string_nocheck(own->server_key)));
    return status == SHORE_OK ? crossing_open_target(store, options, &carrier->target) : status;
}

/* The publication checks again, and knows a repeat. This only spares carrying cells in vain. */
static shore_status require_vacancy(const struct crossing *crossing, const shore_ref *to)
{
    shore_status status =
        library_query(crossing->carrier.target, to->doid, to->column, NULL, json_pack("{ss}", "omit", "columns"));

    return status == SHORE_OK ? fail(SHORE_EXISTS, "the target exists; the option \"overwrite\" replaces it")
                              : SHORE_OK;
}

static shore_status copy_across(struct crossing *crossing, const shore_ref *given)
{
    shore_ref from = *given;

    shore_status status = derive_result(crossing, &from, false);
    if (status == SHORE_OK)
        status = draft_make(crossing, &from);
    return status == SHORE_OK ? draft_publish(crossing) : status;
}

/* The old column stays until all of the new one has arrived beside it. */
static shore_status replace_in_fragments(struct crossing *crossing, const shore_ref *from)
{
    shore_t *target = crossing->carrier.target;
    shore_ref to = {crossing->to.doid, crossing->to.column, 0, SHORE_ALL_ROWS};
    json_auto_t *name = json_sprintf("%s.copying-%08x", to.column, arc4random());
    shore_ref aside = {to.doid, json_string_value(name), 0, SHORE_ALL_ROWS};
    struct failure failure = {0};

    if (!name)
        return fail_memory();
    crossing->to.column = aside.column;
    failure_keep(&failure, draft_make(crossing, from));
    if (failure.status == SHORE_OK)
        failure_keep(&failure, library_transfer(shore_move, target, &aside, &to,
                                                json_pack("{sb sO*}", "overwrite", true, "ack",
                                                          json_object_get(crossing->options, "ack"))));
    if (failure.status != SHORE_OK)
        library_delete(target, aside.doid, aside.column, json_object());
    return failure_raise(&failure);
}

/* The rows are put where they belong, and so do not appear at once. */
static shore_status put_into_fragments(struct crossing *crossing, const shore_ref *from)
{
    struct carrier *carrier = &crossing->carrier;
    const shore_ref *to = &crossing->to;

    if (to->row == SHORE_APPEND || json_object_get(crossing->options, "slice"))
        return fail(SHORE_UNSUPPORTED, "a copy into a partitioned object takes whole cells to a numbered row");
    if (crossing_reworks(crossing))
        return fail(SHORE_UNSUPPORTED,
                    "rows that are copied into a partitioned object take no level, and storing steps only "
                    "after transforming ones; copy them first, and then the whole column within the object");
    carrier->publicly = true;
    carrier->bare = !crossing_is_whole(from, to);
    carrier->shift = to->row - from->row;

    shore_status status = crossing->derived ? SHORE_OK
                                            : library_query(carrier->source, from->doid, from->column, NULL,
                                                            json_pack("{ss sO*}", "omit", "storage", "as_of",
                                                                      json_object_get(crossing->options, "as_of")));
    if (status == SHORE_OK && !carrier->bare && require_vacancy(crossing, to) != SHORE_OK)
        return crossing->overwrite ? replace_in_fragments(crossing, from) : SHORE_EXISTS;
    return status == SHORE_OK ? draft_make(crossing, from) : status;
}

/* The coordinates of a result go first, and leave again if it does not follow. */
static shore_status copy_into_fragments(struct crossing *crossing, const shore_ref *given)
{
    shore_ref from = *given;
    shore_ref to = crossing->to;
    struct failure failure = {0};
    size_t begun = 0;

    failure_keep(&failure, derive_result(crossing, &from, true));
    json_t *coordinates = json_object_get(crossing->derived, "coordinates");
    while (failure.status == SHORE_OK && begun < json_array_size(coordinates)) {
        crossing->to.column = json_string_value(json_array_get(coordinates, begun++));
        crossing->carrier.publicly = true;
        failure_keep(&failure, draft_make(crossing, &(shore_ref){from.doid, crossing->to.column, 0, SHORE_ALL_ROWS}));
    }

    crossing->to = to;
    if (failure.status == SHORE_OK)
        failure_keep(&failure, put_into_fragments(crossing, &from));
    while (failure.status != SHORE_OK && begun > 0)
        library_delete(crossing->carrier.target, to.doid, json_string_value(json_array_get(coordinates, --begun)),
                       json_object());
    return failure_raise(&failure);
}

/* Provenance has no room for a list of thousands of values. */
static json_t *shown_where(json_t *options)
{
    json_t *where = json_object_get(options, "where");

    return json_string_length(where) <= SHORE_KIB(4) ? where : NULL;
}

/* The task that has published a copy tells the row, and the one that ran its steps what they read. */
static json_t *make_reply(const struct crossing *crossing, bool published)
{
    json_t *reply = published ? library_reply() : json_object();

    json_object_update_new(reply, json_pack("{sO* sO*}", "bytes_read", json_object_get(crossing->derived, "bytes_read"),
                                            "bytes_moved", json_object_get(crossing->derived, "bytes_moved")));
    return reply;
}

typedef shore_status crossing_function(struct crossing *crossing, const shore_ref *from);

static shore_status cross(const shore_t *store, crossing_function *function, const shore_ref *from, const shore_ref *to,
                          json_t *options)
{
    bool moving = function == move_across;
    struct failure failure = {0};

    shore_status status = add_defaults(options, store->defaults, moving);
    if (status == SHORE_OK)
        status = check_options(options, moving ? "move" : "copy");
    if (status == SHORE_OK)
        status = check_names(moving, from, to, options);
    if (status != SHORE_OK)
        return status;

    json_auto_t *source =
        json_pack("{so ss ss* sO* sO*}", "url", error_to_json(store->address.url), "doid", from->doid, "column",
                  from->column, "as_of", json_object_get(options, "as_of"), "where", shown_where(options));
    struct crossing crossing = {
        .source = source,
        .carrier.backend = options_say(options, "backend", "auto") ? NULL : json_object_get(options, "backend"),
        .carrier.where = json_object_get(options, "where"),
        .options = options,
        .moving = moving,
        .to = {to->doid, to->column ? to->column : from->column, to->row, to->rows},
        .asked_durable = options_say(options, "ack", "durable"),
        .overwrite = json_is_true(json_object_get(options, "overwrite")),
    };
    status = open_ends(&crossing.carrier, store, options);
    if (status == SHORE_OK && !crossing.overwrite && crossing_is_whole(from, to) &&
        !json_object_get(options, "request_id"))
        status = require_vacancy(&crossing, &crossing.to);
    if (status == SHORE_OK)
        status = function(&crossing, from);

    failure_keep(&failure, status);
    json_auto_t *reply = status == SHORE_OK && !moving ? make_reply(&crossing, function == copy_across) : NULL;
    derive_end(&crossing);
    failure_keep(&failure, shore_close(crossing.carrier.target));
    failure_keep(&failure, shore_close(crossing.carrier.source));
    if (reply)
        reply_keep(&(struct job){.dictionary = reply, .reply = reply});
    return failure_raise(&failure);
}

shore_status crossing_run(const shore_t *store, bool moving, const shore_ref *from, const shore_ref *to,
                          json_t *options)
{
    return cross(store, moving ? move_across : copy_across, from, to, options);
}

shore_status crossing_run_within(const shore_t *store, const shore_ref *from, const shore_ref *to, json_t *task,
                                 bool into)
{
    json_auto_t *options = json_pack("{so}", "to_url", json_string_nocheck(store->address.url));

    if (copy_keys(options, task,
                  KEYS("ack", "as_of", "backend", "overwrite", "provenance", "slice", "timeout", "request_id",
                       "request_serial", "where", "level", "process", "on_put", "on_get", "to_node")) != 0)
        return fail_memory();
    return cross(store, into ? copy_into_fragments : copy_across, from, to, options);
}
