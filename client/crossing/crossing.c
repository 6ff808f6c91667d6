/* Copies and moves to another store.
 *
 * A snapshot of the source is carried into a draft at the target, which one call then publishes. Both ends get handles
 * of their own, so that the caller's defaults do not apply, and a failure or a kill leaves neither snapshot nor draft.
 */
#include "crossing.h"

#include <sys/param.h>

#include "../json_calls.h"
#include "carrier.h"
#include "core/options.h"

#define SNAPSHOT "crossing"

struct crossing {
    struct carrier carrier;
    json_t *options;
    bool moving;
    bool durable; /* as the caller asked */
    bool overwrite;
};

static shore_status check_options(json_t *options, const char *operation)
{
    static const shore_option accepted[] = {
        {"ack"},     {"as_of", "copy"}, {"backend"},       {"overwrite"}, {"slice", "copy"},
        {"timeout"}, {"to_key"},        {"to_server_key"}, {"to_url"},    {NULL},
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
    if (from->column && from->row == SHORE_APPEND)
        return fail(SHORE_INVALID, "SHORE_APPEND is not a row to copy from");
    if (moving && from->column && (from->row != 0 || from->rows != SHORE_ALL_ROWS || to->row != 0))
        return fail(SHORE_INVALID, "part of a column cannot be moved; copy it");
    return SHORE_OK;
}

/* The handle's default backend is one of the source's. */
static shore_status add_defaults(json_t *options, json_t *defaults, bool moving)
{
    static const char *const keys[] = {"ack", "draft", "overwrite", "timeout", "as_of", "slice"};
    size_t count = SHORE_COUNT(keys) - (moving ? 2 : 0);

    for (size_t i = 0; i < count; i++) {
        json_t *value = json_object_get(defaults, keys[i]);
        if (value && !json_object_get(options, keys[i]) && json_object_set(options, keys[i], value) != 0)
            return fail_memory();
    }
    return options_check_defaults(options);
}

static json_t *setting(json_t *options, const char *key, const char *inherited)
{
    return json_object_get(options, key) ? json_incref(json_object_get(options, key)) : json_string_nocheck(inherited);
}

static shore_status open_ends(struct carrier *carrier, const shore_t *store, json_t *options)
{
    const struct link_settings *own = &store->address.settings;
    json_t *timeout = json_object_get(options, "timeout");
    const char *url = json_string_value(json_object_get(options, "to_url"));

    shore_status status = library_connect(
        &carrier->source, store->address.url,
        json_pack("{sO* sO* so* so* so*}", "timeout", timeout, "workflow", json_object_get(store->defaults, "workflow"),
                  "config", json_string_nocheck(own->config), "key", json_string_nocheck(own->key), "server_key",
                  json_string_nocheck(own->server_key)));
    if (status != SHORE_OK)
        return status;
    return library_connect(&carrier->target, url,
                           json_pack("{sO* so* so*}", "timeout", timeout, "key", setting(options, "to_key", own->key),
                                     "server_key", setting(options, "to_server_key", own->server_key)));
}

static bool is_whole(const shore_ref *from, const shore_ref *to)
{
    return !from->column || (from->row == 0 && from->rows == SHORE_ALL_ROWS && to->row == 0);
}

/* The publication checks again. This only spares carrying cells in vain. */
static shore_status require_vacancy(const struct crossing *crossing, const shore_ref *to)
{
    shore_status status =
        library_query(crossing->carrier.target, to->doid, to->column, NULL, json_pack("{ss}", "omit", "columns"));

    return status == SHORE_OK ? fail(SHORE_EXISTS, "the target exists; the option \"overwrite\" replaces it")
                              : SHORE_OK;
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
static shore_status make_durable(const struct crossing *crossing, bool *durable)
{
    *durable = crossing->moving || crossing->durable;

    shore_status status =
        *durable ? library_checked(shore_flush(crossing->carrier.target, "{\"ack\": \"durable\"}")) : SHORE_OK;
    if (status != SHORE_UNSUPPORTED || crossing->durable)
        return status;
    *durable = false;
    return crossing->carrier.backend
               ? SHORE_OK
               : fail(status, "the target's default backend is volatile; to move there, name it in \"backend\"");
}

static shore_status publish(const struct crossing *crossing, const shore_ref *draft, const shore_ref *to)
{
    json_t *slice = json_object_get(crossing->options, "slice");
    bool durable;

    shore_status status = make_durable(crossing, &durable);
    if (status != SHORE_OK)
        return status;
    return library_transfer(
        is_whole(draft, to) && !slice ? shore_move : shore_copy, crossing->carrier.target, draft, to,
        json_pack("{sb sb ss sO* sO*}", "draft", true, "overwrite", crossing->overwrite, "ack",
                  durable ? "durable" : "committed", "slice", slice, "backend", crossing->carrier.backend));
}

static shore_status cross(struct crossing *crossing, const shore_ref *from, const shore_ref *to)
{
    shore_ref draft = {to->doid, to->column, from->row, from->rows};
    uint64_t end = 0;

    shore_status status = from->column ? carry_column(&crossing->carrier, from, &draft, &end)
                                       : carry_object(&crossing->carrier, from->doid, to->doid);
    if (!is_whole(from, to))
        draft.rows = MAX(end, from->row) - from->row;
    if (status == SHORE_OK && crossing->moving)
        status = verify(&crossing->carrier, from, &draft);
    return status == SHORE_OK ? publish(crossing, &draft, to) : status;
}

static shore_status cross_frozen(struct crossing *crossing, const shore_ref *from, const shore_ref *to)
{
    struct carrier *carrier = &crossing->carrier;
    json_t *as_of = json_object_get(crossing->options, "as_of");
    json_auto_t *snapshot = json_pack("{ss sb}", "name", SNAPSHOT, "draft", true);
    json_auto_t *state =
        as_of ? json_pack("{sO}", "as_of", as_of) : json_pack("{ss sb}", "as_of", SNAPSHOT, "draft", true);

    carrier->state = state;
    shore_status status =
        as_of ? SHORE_OK : library_manage(carrier->source, "snapshot", from->doid, NULL, json_incref(snapshot));
    if (status == SHORE_OK)
        status = state ? cross(crossing, from, to) : fail_memory();
    if (status == SHORE_OK && !as_of)
        status = library_manage(carrier->source, "drop_snapshot", NULL, NULL, json_incref(snapshot));
    return status;
}

/* Writers could go on for ever. So the source is renamed, after which their puts make a new one, as after any move. */
static shore_status catch_up(struct crossing *crossing, const shore_ref *from, const shore_ref *to)
{
    shore_t *source = crossing->carrier.source;
    json_auto_t *name = json_sprintf("%s.moving-%08x", from->column ? from->column : from->doid, arc4random());
    shore_ref aside = *from;

    *(from->column ? &aside.column : &aside.doid) = json_string_value(name);
    shore_status status = name ? library_transfer(shore_move, source, from, &aside, json_object()) : fail_memory();
    if (status != SHORE_OK)
        return fail(SHORE_CHANGED,
                    "the source was written meanwhile and stays, and the target has an earlier state: %s",
                    error_message());

    crossing->overwrite = true;
    status = cross_frozen(crossing, &aside, to);
    if (status == SHORE_OK)
        return library_delete(source, aside.doid, aside.column, json_object());

    struct failure failure = {0};
    failure_keep(&failure, status);
    bool restored = library_transfer(shore_move, source, &aside, from, json_object()) == SHORE_OK;
    return fail(status, "%s; the target has an earlier state, and the source %s %s", failure.message,
                restored ? "is back from" : "is now named", json_string_value(name));
}

static shore_status move(struct crossing *crossing, const shore_ref *from, const shore_ref *to)
{
    shore_t *source = crossing->carrier.source;
    json_auto_t *before = NULL;

    shore_status status = library_query(source, from->doid, from->column, &before,
                                        json_pack("{sb ss}", "revision", true, "omit", "columns"));
    if (status == SHORE_OK)
        status = cross_frozen(crossing, from, to);
    if (status != SHORE_OK)
        return status;

    status = library_delete(source, from->doid, from->column,
                            json_pack("{sO ss}", "if_revision", json_object_get(before, "revision"), "ack",
                                      crossing->durable ? "durable" : "committed"));
    if (status == SHORE_CHANGED)
        return catch_up(crossing, from, to);
    return status == SHORE_OK ? SHORE_OK
                              : fail(status, "the target is complete, but the source stays: %s", error_message());
}

shore_status crossing_run(const shore_t *store, bool moving, const shore_ref *from, const shore_ref *to,
                          json_t *options)
{
    struct failure failure = {0};

    shore_status status = add_defaults(options, store->defaults, moving);
    if (status == SHORE_OK)
        status = check_options(options, moving ? "move" : "copy");
    if (status == SHORE_OK)
        status = check_names(moving, from, to, options);
    if (status != SHORE_OK)
        return status;

    shore_ref target = {to->doid, to->column ? to->column : from->column, to->row, to->rows};
    struct crossing crossing = {
        .carrier.backend = json_object_get(options, "backend"),
        .options = options,
        .moving = moving,
        .durable = options_say(options, "ack", "durable"),
        .overwrite = json_is_true(json_object_get(options, "overwrite")),
    };
    status = open_ends(&crossing.carrier, store, options);
    if (status == SHORE_OK && !crossing.overwrite && is_whole(from, to))
        status = require_vacancy(&crossing, &target);
    if (status == SHORE_OK)
        status = moving ? move(&crossing, from, &target) : cross_frozen(&crossing, from, &target);

    failure_keep(&failure, status);
    failure_keep(&failure, shore_close(crossing.carrier.target));
    failure_keep(&failure, shore_close(crossing.carrier.source));
    return failure_raise(&failure);
}
