/* Keeps what steps have made as an object: the column, and the coordinates, bounds and grid mapping that it names. */
#include "result.h"

#include "candidates.h"
#include "copy_column.h"

struct keeping {
    shore_task *task;
    const shore_name *to;
    json_t *kept; /* the names of the columns so far, as keys */
};

struct companion {
    shore_task *task;
    const shore_source *source;
};

/* *names is a new list, or NULL if no axis has a name. False if memory ran out. */
static bool list_dimensions(const shore_source *source, json_t **names)
{
    json_auto_t *list = json_array();
    bool named = false;

    for (uint32_t axis = 0; axis <= source->layout.ndim; axis++) {
        const char *name = source->labels.axes[axis].name;

        named |= name != NULL;
        if (json_array_append_new(list, name ? json_string(name) : json_null()) != 0)
            return false;
    }
    *names = named ? json_incref(list) : NULL;
    return true;
}

static shore_status write_whole(void *context)
{
    const struct companion *companion = context;
    const shore_core *core = companion->task->core;
    shore_range whole[SHORE_COLUMN_AXES];

    shore_whole_region(companion->source, whole);
    return core->write_source(core, companion->task->writing, companion->source, whole, whole + 1,
                              &(shore_run){0, whole->count});
}

/* It goes to the backend that took the result. One that is not all written is left out. */
static shore_status put_companion(const struct keeping *keeping, const char *name, const shore_source *source)
{
    const shore_core *core = keeping->task->core;
    json_auto_t *dimensions = NULL;

    if (!list_dimensions(source, &dimensions))
        return shore_out_of_memory(keeping->task);

    shore_request request = *keeping->task->request;
    shore_task own = *keeping->task;
    shore_put_record put = {{keeping->to->doid, name, .session = keeping->to->session},
                            &source->layout,
                            .rows = source->rows,
                            .attributes = source->labels.attributes,
                            .attribute_types = source->labels.attribute_types,
                            .dimensions = dimensions};

    request.backend = keeping->task->writing->backend;
    own.request = &request;
    own.candidates = NULL;
    own.writing = NULL;
    shore_status status = candidates_write(&own, &(shore_writing){own.arena, .attributes = put.attributes}, write_whole,
                                           &(struct companion){&own, source});
    if (status == SHORE_OK) {
        put.written = own.writing->written;
        status = core->catalog->put(core->catalog_instance, &put, &(shore_outcome){0});
    }
    if (own.writing)
        core->end_writing(core, own.writing, status);

    if (status != SHORE_OK && status != SHORE_UNWRITTEN)
        return own.host->fail(status, "the coordinate \"%s\": %s", name, own.host->error());
    return json_object_set(keeping->kept, name, json_true()) == 0 ? SHORE_OK : shore_out_of_memory(&own);
}

/* The column that an attribute names. *named is NULL if there is none, or if it is kept already. */
static shore_status open_named(const struct keeping *keeping, const shore_source *source, json_t *name,
                               const shore_source **named)
{
    *named = NULL;
    if (json_string_length(name) == 0 || strlen(json_string_value(name)) != json_string_length(name) ||
        !source->labels.origin.doid || json_object_get(keeping->kept, json_string_value(name)))
        return SHORE_OK;

    shore_status status = keeping->task->core->open_operand(keeping->task, name, source, named);
    if (status == SHORE_NOT_FOUND)
        *named = NULL;
    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}

/* *source becomes NULL if it does not have the length that was picked from. */
static shore_status repeat_picks(shore_task *task, uint32_t axis, const shore_pick *pick, const shore_source **source)
{
    shore_status status = pick ? repeat_picks(task, axis, pick->earlier, source) : SHORE_OK;

    if (status != SHORE_OK || !pick || !*source)
        return status;
    if (shore_axis_length(*source, axis) == pick->among)
        return task->core->pick(task, axis, (shore_pick){pick->range, pick->set}, source);
    *source = NULL;
    return SHORE_OK;
}

/* Bounds have the axes of their coordinate, and then one more. */
static shore_status keep_bounds(const struct keeping *keeping, const shore_source *coordinate)
{
    json_t *name = json_object_get(coordinate->labels.attributes, "bounds");
    const shore_source *bounds;

    name = name ? name : json_object_get(coordinate->labels.attributes, "climatology");
    shore_status status = open_named(keeping, coordinate, name, &bounds);
    for (uint32_t axis = 0; status == SHORE_OK && bounds && axis <= coordinate->layout.ndim; axis++) {
        if (axis > bounds->layout.ndim)
            return SHORE_OK;
        if (!coordinate->labels.axes[axis].name)
            continue;

        status = repeat_picks(keeping->task, axis, coordinate->labels.axes[axis].pick, &bounds);
        if (bounds && shore_axis_length(bounds, axis) != shore_axis_length(coordinate, axis))
            bounds = NULL;
    }
    return status == SHORE_OK && bounds ? put_companion(keeping, json_string_value(name), bounds) : status;
}

static shore_status keep_grid_mapping(const struct keeping *keeping, const shore_source *result)
{
    json_t *name = json_object_get(result->labels.attributes, "grid_mapping");
    const shore_source *mapping;

    shore_status status = open_named(keeping, result, name, &mapping);
    return status == SHORE_OK && mapping ? put_companion(keeping, json_string_value(name), mapping) : status;
}

/* A coordinate that keeps its name is not stored a second time, as its own coordinate. */
static bool is_the_result(const shore_task *task, const shore_source *result, const char *coordinate)
{
    const char *origin = result->labels.origin.column;

    return origin && strcmp(coordinate, origin) == 0 && strcmp(coordinate, task->request->to.column) == 0;
}

static shore_status keep_companions(const struct keeping *keeping, const shore_source *result)
{
    const shore_coordinate *coordinates = result->labels.coordinates;
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < result->labels.coordinate_count; i++) {
        if (is_the_result(keeping->task, result, coordinates[i].name) ||
            json_object_get(keeping->kept, coordinates[i].name))
            continue;
        status = put_companion(keeping, coordinates[i].name, coordinates[i].source);
        if (status == SHORE_OK)
            status = keep_bounds(keeping, coordinates[i].source);
    }
    if (status == SHORE_OK)
        status = keep_bounds(keeping, result);
    return status == SHORE_OK ? keep_grid_mapping(keeping, result) : status;
}

/* With the coordinates that are not named for a dimension in `coordinates`. NULL if memory ran out. */
static json_t *list_attributes(const shore_source *result)
{
    json_auto_t *attributes = result->labels.attributes ? shore_json_copy(result->labels.attributes) : json_object();
    json_auto_t *listed = NULL;

    if (json_is_string(json_object_get(attributes, "coordinates")))
        json_object_del(attributes, "coordinates");
    for (size_t i = 0; i < result->labels.coordinate_count; i++) {
        const char *name = result->labels.coordinates[i].name;
        if (shore_axis_named(result, name) >= 0)
            continue;

        json_auto_t *earlier = listed;
        listed = earlier ? json_sprintf("%s %s", json_string_value(earlier), name) : json_string(name);
        if (json_object_set(attributes, "coordinates", listed) != 0)
            return NULL;
    }
    return json_incref(attributes);
}

json_t *result_labels(const shore_source *result)
{
    json_auto_t *dimensions = NULL;

    if (!list_dimensions(result, &dimensions))
        return NULL;
    return json_pack("{s:O*, s:o, s:O*}", "dimensions", dimensions, "attributes", list_attributes(result),
                     "attribute_types", result->labels.attribute_types);
}

shore_status result_keep(shore_task *task, const shore_source *result, const shore_name *to)
{
    json_auto_t *kept = json_pack("{s:b}", RESULT_COLUMN, true);
    json_auto_t *labels = result_labels(result);

    shore_status status = kept && labels ? copy_column_commit(task, to, labels) : shore_out_of_memory(task);
    return status == SHORE_OK ? keep_companions(&(struct keeping){task, to, kept}, result) : status;
}
