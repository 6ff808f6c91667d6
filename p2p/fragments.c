/* Creates, copies and drops the fragments of partitioned objects. */
#include "fragments.h"

#include <math.h>

#include "canvass.h"
#include "client/remote/locations.h"
#include "local.h"
#include "peers.h"
#include "transit.h"

enum {
    MOST_FRAGMENTS = 4096,
    FINEST_LEVEL = 27,
    VOUCHING_MS = 2000 /* so long after a rename, rights to the old doid still reach the fragments */
};

typedef struct {
    char text[sizeof FRAGMENTS + sizeof(shore_identity) + 24];
} inner_doid;

/* Of all fragments with this id. */
static inner_doid family_of(const char *id)
{
    inner_doid family;

    snprintf(family.text, sizeof family.text, FRAGMENTS "/%.16s", id);
    return family;
}

static shore_status make_own(struct cluster *cluster, const char *id, json_t *nodes)
{
    shore_identity self = peers_self(cluster->peers);
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < json_array_size(nodes); i++) {
        if (same_text(json_string_value(json_array_get(nodes, i)), self.text))
            status = local_run(cluster,
                               json_pack("{s:s, s:o, s:i, s:s}", "operation", "put", "doid",
                                         json_sprintf("%s/%zu", family_of(id).text, i), "row", 0, "ack", "durable"));
    }
    return status;
}

static shore_status copy_own(struct cluster *cluster, const char *id, json_t *question)
{
    shore_status status =
        local_run(cluster, json_pack("{s:s, s:s, s:s, s:O*, s:O*, s:s}", "operation", "copy", "doid",
                                     family_of(text_of(question, "copy")).text, "to_doid", family_of(id).text, "as_of",
                                     json_object_get(question, "as_of"), "backend",
                                     json_object_get(question, "backend"), "ack", "durable"));

    return status == SHORE_NOT_FOUND || status == SHORE_EXISTS ? SHORE_OK : status;
}

/* With `nodes` it creates those that fall to this daemon, with `copy` it copies those of that id, and otherwise it
 * drops them. It answers how many it then has. */
shore_status fragments_answer(struct cluster *cluster, json_t *question, json_t *answer)
{
    const char *id = text_of(question, "id");
    json_t *nodes = json_object_get(question, "nodes");
    json_auto_t *own = json_array();
    AUTO_HOLD *hold = NULL;

    if (!id || !*id)
        return cluster->host->fail(SHORE_INVALID, "an id is needed");
    shore_status status = hold_take(cluster->holds, family_of(id).text, canvass_deadline(cluster, INFINITY), &hold);
    if (status == SHORE_OK && peers_phase(cluster->peers) != PHASE_SERVING)
        return cluster->host->fail(SHORE_UNREACHABLE, "it is starting or stopping");

    if (status == SHORE_OK && nodes)
        status = make_own(cluster, id, nodes);
    else if (status == SHORE_OK)
        status =
            text_of(question, "copy") ? copy_own(cluster, id, question) : local_delete(cluster, family_of(id).text);
    if (status == SHORE_OK)
        status = local_list(cluster, family_of(id).text, own);
    return status == SHORE_OK ? add_keys(cluster, answer, json_pack("{s:I}", "count", (json_int_t)json_array_size(own)))
                              : status;
}

/* Takes over the keys of the question. Fails unless the daemons that answer then have so many fragments, or, for none,
 * unless all answer. */
static shore_status order(struct cluster *cluster, const char *id, json_t *keys, json_int_t count, double until)
{
    json_auto_t *question = json_pack("{s:s, s:s}", "ask", "fragments", "id", id);
    json_auto_t *answers = NULL;
    json_int_t found = 0;
    const char *peer;
    json_t *answer;

    shore_status status = add_keys(cluster, question, keys);
    if (status == SHORE_OK)
        status = canvass_with_self(cluster, json_incref(question), until, fragments_answer, &answers);
    json_object_foreach(answers, peer, answer)
        found += json_integer_value(json_object_get(answer, "count"));
    if (status != SHORE_OK || (count > 0 && found == count))
        return status;

    status = canvass_require(cluster, answers);
    if (status == SHORE_OK && found != count)
        return cluster->host->fail(SHORE_CHANGED, "of %lld fragments %lld were found; one may be moving", count, found);
    return status;
}

/* Until the object has its name, its fragments are recorded as unused, so that a failure leaves none behind. Takes over
 * the keys of the order for them. */
static shore_status make_fragments(struct cluster *cluster, json_t *map, json_t *keys, double until)
{
    const char *id = text_of(map, "id");
    json_auto_t *owned = keys;
    AUTO_HOLD *hold = NULL;

    shore_status status = hold_take(cluster->holds, id, until, &hold);
    if (status == SHORE_OK)
        status = peers_settle(cluster->peers);
    if (status == SHORE_OK)
        status = local_write_record(cluster, SHORE_UNUSED_RECORD, id, json_true());
    if (status == SHORE_OK)
        status = order(cluster, id, json_incref(owned), json_integer_value(json_object_get(map, "fragments")), until);
    return status == SHORE_OK ? local_write_record(cluster, SHORE_UNUSED_RECORD, id, json_null()) : status;
}

static shore_status set_map(struct cluster *cluster, const char *doid, json_t *map, const char *ack)
{
    return local_run(cluster, json_pack("{s:s, s:s, s:i, s:{s:O}, s:s}", "operation", "put", "doid", doid, "row", 0,
                                        "attributes", SHORE_PARTITION, map, "ack", ack));
}

static bool is_count(json_t *value, json_int_t most)
{
    return json_integer_value(value) > 0 && json_integer_value(value) <= most;
}

static shore_status check_option(const struct cluster *cluster, json_t *option)
{
    json_t *rows = json_object_get(option, "rows");
    json_t *key = json_object_get(option, "key");
    json_t *level = json_object_get(option, "level");
    json_t *count = json_object_get(option, "fragments");
    json_t *nodes = json_object_get(option, "nodes");
    const shore_host *host = cluster->host;

    if (!rows == !key || (count && nodes) || json_object_size(option) != 1 + (size_t)(count || nodes) + (key && level))
        return host->fail(SHORE_INVALID,
                          "the option \"partition\" must be an object with \"rows\" or \"key\", and perhaps "
                          "\"fragments\" or \"nodes\", and a key's \"level\"; or with \"like\" alone");
    if (rows && !is_count(rows, (json_int_t)SHORE_ROW_LIMIT))
        return host->fail(SHORE_INVALID, "\"partition.rows\" must be a whole number above 0");
    if (key && (json_string_length(key) == 0 || json_string_length(key) != strlen(json_string_value(key))))
        return host->fail(SHORE_INVALID, "\"partition.key\" must be the name of a column");
    if (level && (!json_is_integer(level) || json_integer_value(level) < 0 || json_integer_value(level) > FINEST_LEVEL))
        return host->fail(SHORE_INVALID, "\"partition.level\" must be a whole number from 0 to %d", FINEST_LEVEL);
    if (json_integer_value(count) > MOST_FRAGMENTS || json_array_size(nodes) > MOST_FRAGMENTS)
        return host->fail(SHORE_TOO_LARGE, "an object has at most %d fragments", MOST_FRAGMENTS);
    if ((count && !is_count(count, MOST_FRAGMENTS)) || (nodes && json_array_size(nodes) == 0))
        return host->fail(SHORE_INVALID, "\"partition.%s\" must give from 1 to %d fragments",
                          count ? "fragments" : "nodes", MOST_FRAGMENTS);
    return SHORE_OK;
}

/* The number that the option asks for, or 0. */
static size_t count_in(json_t *option)
{
    return (size_t)json_integer_value(json_object_get(option, "fragments")) +
           json_array_size(json_object_get(option, "nodes"));
}

/* Daemons that join later come last, so objects with the same number of fragments still lie alike. */
static shore_status choose_nodes(struct cluster *cluster, json_t *option, json_t *nodes)
{
    json_t *named = json_object_get(option, "nodes");
    json_auto_t *all = peers_by_seniority(cluster->peers);
    json_t *choices = named ? named : all;
    size_t count = count_in(option) ? count_in(option) : json_array_size(all);

    if (json_array_size(choices) == 0)
        return fail_memory(cluster);
    for (size_t i = 0; i < count; i++) {
        shore_identity id;
        shore_status status = peers_resolve(
            cluster->peers, json_string_value(json_array_get(choices, i % json_array_size(choices))), &id);
        if (status != SHORE_OK)
            return status;
        if (json_array_append_new(nodes, json_string(id.text)) != 0)
            return fail_memory(cluster);
    }
    return SHORE_OK;
}

static bool agree_on(json_t *option, json_t *map, const char *key)
{
    json_t *value = json_object_get(option, key);

    return value ? json_equal(value, json_object_get(map, key)) : !json_object_get(map, key);
}

static shore_status match(const struct cluster *cluster, json_t *option, json_t *map)
{
    if (agree_on(option, map, "rows") && agree_on(option, map, "key") && agree_on(option, map, "level") &&
        (count_in(option) == 0 || count_in(option) == count_in(map)))
        return SHORE_OK;
    return cluster->host->fail(SHORE_MISMATCH, "the object exists, and is %s",
                               map ? "partitioned otherwise" : "not partitioned");
}

static shore_status create(struct cluster *cluster, const struct inquiry *inquiry, json_t *option, json_t **map)
{
    json_auto_t *nodes = json_array();

    shore_status status = choose_nodes(cluster, option, nodes);
    if (status != SHORE_OK)
        return status;

    *map = json_pack("{s:s, s:I, s:O*, s:O*, s:O*}", "id", random_identity().text, "fragments",
                     (json_int_t)json_array_size(nodes), "rows", json_object_get(option, "rows"), "key",
                     json_object_get(option, "key"), "level", json_object_get(option, "level"));
    status = *map ? make_fragments(cluster, *map, json_pack("{s:O}", "nodes", nodes),
                                   canvass_deadline(cluster, inquiry->until))
                  : fail_memory(cluster);
    return status == SHORE_OK ? set_map(cluster, inquiry->unit, *map, "durable") : status;
}

shore_status fragments_create(struct cluster *cluster, const struct inquiry *inquiry, json_t *option,
                              struct whereabouts *whereabouts)
{
    bool found = false;

    shore_status status = check_option(cluster, option);
    if (status != SHORE_OK || whereabouts->partition)
        return status == SHORE_OK ? match(cluster, option, whereabouts->partition) : status;

    status = local_find(cluster, inquiry->unit, NULL, &found, &whereabouts->partition);
    if (status == SHORE_OK && !found)
        status = hold_freeze(whereabouts->hold, inquiry->until);
    if (status == SHORE_BUSY)
        return cluster->host->fail(SHORE_ELSEWHERE, "another client is creating the object");
    if (status == SHORE_OK && !found)
        status = local_find(cluster, inquiry->unit, NULL, &found, &whereabouts->partition);
    if (status != SHORE_OK)
        return status;
    return found ? match(cluster, option, whereabouts->partition)
                 : create(cluster, inquiry, option, &whereabouts->partition);
}

static shore_status publish_copy(struct cluster *cluster, shore_task *task, const char *doid, json_t *map)
{
    json_t *asked = task->dictionary;

    shore_status status = local_run(
        cluster,
        json_pack("{s:s, s:s, s:O, s:O*, s:O*, s:O*, s:s}", "operation", "move", "doid", doid, "to_doid",
                  json_object_get(asked, "to_doid"), "overwrite", json_object_get(asked, "overwrite"), "request_id",
                  json_object_get(asked, "request_serial") ? json_object_get(asked, "request_id") : NULL,
                  "request_serial", json_object_get(asked, "request_serial"), "ack", "durable"));

    /* After any other failure the object may have its name all the same. */
    if (status == SHORE_EXISTS &&
        local_write_record(cluster, SHORE_UNUSED_RECORD, text_of(map, "id"), json_true()) != SHORE_OK)
        return cluster->host->fail(status, "the target exists");
    return status;
}

shore_status fragments_copy(struct cluster *cluster, shore_task *task, json_t *map, double until)
{
    json_t *as_of = json_object_get(task->dictionary, "as_of");
    json_auto_t *new_map = shore_json_copy(map);
    AUTO_TRANSIT transit = {0};

    task->concluded = true;
    shore_status status = add_keys(cluster, new_map, json_pack("{s:s}", "id", random_identity().text));
    if (status == SHORE_OK)
        status = transit_begin(cluster, NULL, &transit);
    if (status == SHORE_OK)
        status = local_run(cluster, json_pack("{s:s, s:s, s:s, s:O*, s:O*}", "operation", "copy", "doid",
                                              shore_text(task, "doid"), "to_doid", transit.doid, "as_of", as_of,
                                              "backend", json_object_get(task->dictionary, "backend")));
    if (status == SHORE_OK)
        status = set_map(cluster, transit.doid, new_map, "committed");
    if (status == SHORE_OK)
        status = make_fragments(cluster, new_map,
                                json_pack("{s:s, s:O*, s:O*}", "copy", text_of(map, "id"), "as_of", as_of, "backend",
                                          json_object_get(task->dictionary, "backend")),
                                until);
    return status == SHORE_OK ? publish_copy(cluster, task, transit.doid, new_map) : status;
}

/* The location cache remembers it, under a name that no unit has, and with the time in place of a node. */
shore_status fragments_vouch(struct cluster *cluster, const struct inquiry *inquiry, const char *id)
{
    inner_doid family = family_of(id);
    shore_identity stamp = locations_find(cluster->locations, family.text, inquiry->unit);
    unsigned long long now = (unsigned long long)(cluster->host->now() * 1000);
    AUTO_WHEREABOUTS whereabouts = {0};

    if (*stamp.text && now < strtoull(stamp.text, NULL, 16) + VOUCHING_MS)
        return SHORE_OK;
    snprintf(stamp.text, sizeof stamp.text, "%016llx", now);

    shore_status status = ownership_find(cluster, inquiry, &whereabouts);
    if (status == SHORE_OK && !same_text(text_of(whereabouts.partition, "id"), id))
        return cluster->host->fail(SHORE_CHANGED,
                                   "the fragment is not the object's, which may have been deleted or renamed");
    if (status == SHORE_OK)
        locations_keep(cluster->locations, family.text, inquiry->unit, stamp.text);
    return status;
}

static shore_status drop(struct cluster *cluster, const char *id)
{
    AUTO_HOLD *hold = NULL;
    json_auto_t *records = NULL;

    /* They may have been in the making, and have got their object since. */
    if (hold_take(cluster->holds, id, 0, &hold) != SHORE_OK)
        return SHORE_OK;
    shore_status status = local_read_records(cluster, SHORE_UNUSED_RECORD, id, &records);
    if (status != SHORE_OK || json_object_size(records) == 0)
        return status;

    status = order(cluster, id, json_object(), 0, canvass_deadline(cluster, INFINITY));
    return status == SHORE_OK ? local_write_record(cluster, SHORE_UNUSED_RECORD, id, json_null()) : status;
}

shore_status fragments_drop_unused(struct cluster *cluster)
{
    json_auto_t *records = NULL;
    const char *id;
    json_t *record;

    shore_status status = local_read_records(cluster, SHORE_UNUSED_RECORD, NULL, &records);
    json_object_foreach(records, id, record) {
        if (status == SHORE_OK && !cluster->closing)
            status = drop(cluster, id);
    }
    return status;
}
