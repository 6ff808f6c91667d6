/* Opens a column that is partitioned, or is at a peer, as a source. */
#include "distant.h"

#include "distant_rows.h"
#include "errands.h"
#include "visit.h"

/* What an element of strings or bytes is taken to have. */
enum {
    USUAL_STRING = 64
};

/* *place is true for a unit that is at a peer, its map if it is partitioned, and otherwise false. */
static shore_status find_place(struct visit *visit, const shore_name *name, const char *unit, json_t **place)
{
    struct inquiry inquiry = {unit, name->snapshot, .afresh = true,
                              .until = seconds_from_now(visit->cluster, visit->timeout)};
    json_auto_t *key = json_sprintf("%s/%s", unit, name->snapshot ? name->snapshot : "");
    AUTO_WHEREABOUTS found = {0};

    visit->seen = visit->seen ? visit->seen : json_object();
    if (!key || (*place = json_object_get(visit->seen, json_string_value(key))))
        return key ? SHORE_OK : fail_memory(visit->cluster);

    shore_status status = ownership_find(visit->cluster, &inquiry, &found);
    if (status != SHORE_OK)
        return status;
    *place = found.partition ? found.partition : json_boolean(*found.owner.text);
    return json_object_set(visit->seen, json_string_value(key), *place) == 0 ? SHORE_OK : fail_memory(visit->cluster);
}

static shore_status open_local(struct distant *distant, const char *family, const char *number)
{
    shore_task *task = distant->task;
    const shore_core *core = task->core;
    unsigned long fragment = strtoul(number, NULL, 10);
    json_auto_t *doid = json_sprintf("%s/%s", family, number);
    shore_view *view = task->host->allocate(task->arena, sizeof *view);
    shore_range *box = task->host->allocate(task->arena, SHORE_MAX_DIMS * sizeof *box);

    if (!doid || !view || !box)
        return fail_memory(distant->cluster);
    shore_status status =
        core->catalog->find(core->catalog_instance, task->arena,
                            &(shore_name){json_string_value(doid), distant->name.column, distant->name.snapshot},
                            (shore_run){0, SHORE_ALL_ROWS}, view);
    if (status != SHORE_OK || fragment >= distant->spread.fragments ||
        !shore_same_layout(&view->column.layout, &distant->source.layout))
        return status == SHORE_NOT_FOUND ? SHORE_OK : status;

    shore_whole_box(&view->column.layout, box);
    status = core->open_excerpt(core, task->arena,
                                &(shore_excerpt){view, shore_range_of(view->run), box, .bytes_read = &task->bytes_read},
                                &distant->spread.local[fragment]);
    if (status == SHORE_OK)
        memcpy(distant->source.grain, distant->spread.local[fragment]->grain, sizeof distant->source.grain);
    return status;
}

static shore_status open_fragments(struct distant *distant, json_t *map)
{
    shore_task *task = distant->task;
    const shore_core *core = task->core;
    uint32_t count = (uint32_t)json_integer_value(json_object_get(map, "fragments"));
    json_auto_t *family = json_sprintf(FRAGMENTS "/%s", text_of(map, "id"));
    json_auto_t *report = json_object();
    size_t index;
    json_t *number;

    distant->spread =
        (shore_spread){count, map, distant_locate, errands_send, errands_find_daemon, .choose = distant_choose};
    distant->source.spread = &distant->spread;
    distant->spread.local = task->host->allocate(task->arena, count * sizeof(shore_source *));
    if (!family || !report || !distant->spread.local)
        return fail_memory(distant->cluster);

    shore_status status = core->catalog->describe(
        core->catalog_instance, &(shore_name){json_string_value(family), .snapshot = distant->name.snapshot},
        SHORE_OMIT_COLUMNS, report);
    json_array_foreach(json_object_get(report, "objects"), index, number) {
        if (status == SHORE_OK)
            status = open_local(distant, json_string_value(family), json_string_value(number));
    }
    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}

static shore_status describe(struct distant *distant, json_t *description)
{
    shore_source *source = &distant->source;
    json_auto_t *report = NULL;
    size_t axis;
    json_t *length;

    shore_status status = distant_query(distant, (shore_run){0}, json_object(), &report);
    if (status != SHORE_OK)
        return status;

    source->rows = (uint64_t)json_integer_value(json_object_get(report, "rows"));
    source->layout.datatype = shore_datatype_named(text_of(report, "datatype"));
    source->element_size = shore_datatype_size(source->layout.datatype);
    source->element_size = source->element_size ? source->element_size : USUAL_STRING;
    json_array_foreach(json_object_get(report, "shape"), axis, length) {
        if (axis < SHORE_MAX_DIMS)
            source->layout.shape[source->layout.ndim++] = (uint64_t)json_integer_value(length);
    }
    return add_keys(distant->cluster, description, json_incref(report));
}

static void release(void *distant)
{
    free(((struct distant *)distant)->chunks);
}

shore_status distant_open(void *instance, void *visit, shore_task *task, const shore_name *name, json_t *request,
                          json_t *description, const shore_source **source)
{
    SHORE_AUTO_FREE char *unit = strndup(name->doid, shore_top_level_length(name->doid));
    json_t *place = NULL;

    *source = NULL;
    if (!unit)
        return fail_memory(instance);
    if (!visit || !*unit || (name->session && !json_object_get(task->dictionary, "spread")) ||
        (name->session && !name->snapshot))
        return SHORE_OK;
    if (name->session)
        return task->host->fail(SHORE_UNSUPPORTED, "no steps run on a handle's own snapshot of a partitioned object");

    shore_status status = find_place(visit, name, unit, &place);
    if (status != SHORE_OK || json_is_false(place))
        return status;

    struct distant *distant = task->host->allocate(task->arena, sizeof *distant);
    if (!distant)
        return SHORE_NO_MEMORY;
    *distant = (struct distant){{distant_read, .pointwise = true, .parallel = true},
                                .cluster = instance,
                                .task = task,
                                .timeout = ((struct visit *)visit)->timeout,
                                .name = *name,
                                .request = request,
                                .mutex = PTHREAD_MUTEX_INITIALIZER};
    *source = &distant->source;
    status = task->host->defer(task->arena, release, distant);
    if (status == SHORE_OK)
        status = describe(distant, description);
    return status == SHORE_OK && json_is_object(place) && same_text(unit, name->doid) ? open_fragments(distant, place)
                                                                                      : status;
}
