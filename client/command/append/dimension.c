/* Finds the dimension along which the parts of an append are joined. */
#include "dimension.h"

#include "join.h"
#include "json_keys.h"
#include "records/origin.h"

#define USUAL_DIMENSION "time"
#define ROWS "row"

/* Adds the names of all dimensions in and below an object of the first part to `names`, as keys. The value tells
 * whether netCDF had it as unlimited. Sets *names_rows if one is a first axis. */
static shore_status list_dimensions(const struct parts *parts, const char *object, json_t *names, bool *names_rows)
{
    json_auto_t *description = NULL;
    const char *name;
    json_t *column;
    json_t *entry;
    size_t index;

    shore_status status = parts_describe(parts, parts->first, object, &description);
    json_auto_t *metadata = origin_fetch_details(description);
    json_object_foreach(json_object_get(description, "columns"), name, column) {
        json_array_foreach(json_object_get(column, "dimensions"), index, entry) {
            *names_rows |= index == 0 && json_is_string(entry);
            if (json_is_string(entry) && !json_object_get(names, json_string_value(entry)))
                json_object_set(names, json_string_value(entry), json_false());
        }
    }
    json_array_foreach(shore_type_detail(metadata, "unlimited"), index, entry)
        json_object_set(names, json_string_value(entry), json_true());

    json_t *children = json_object_get(description, "objects");
    for (size_t i = 0; status == SHORE_OK && i < json_array_size(children); i++) {
        SHORE_AUTO_FREE char *child = join(object, "/", json_string_value(json_array_get(children, i)));
        status = child ? list_dimensions(parts, child, names, names_rows) : fail_memory();
    }
    return status;
}

static shore_status choose(const char *file, json_t *names, bool names_rows, const char **dimension)
{
    SHORE_AUTO_FREE char *all = list_keys(names);
    const char *name;
    json_t *is_unlimited;

    if (!all)
        return fail_memory();
    if (*dimension && strcmp(*dimension, ROWS) == 0 && !json_object_get(names, ROWS)) {
        *dimension = NULL;
        return SHORE_OK;
    }
    if (*dimension && !json_object_get(names, *dimension))
        return fail(SHORE_NOT_FOUND, "%s has no dimension %s; it has %s", file, *dimension, *all ? all : "none");
    if (*dimension)
        return SHORE_OK;

    json_object_foreach(names, name, is_unlimited) {
        if (json_is_true(is_unlimited) && *dimension)
            return fail(SHORE_INVALID, "%s has several unlimited dimensions; give --along with one of %s", file, all);
        *dimension = json_is_true(is_unlimited) ? name : *dimension;
    }
    if (!*dimension && json_object_get(names, USUAL_DIMENSION))
        *dimension = USUAL_DIMENSION;
    if (!*dimension && names_rows)
        return fail(SHORE_INVALID, "%s has neither time nor an unlimited dimension; give --along with one of %s", file,
                    all);
    return SHORE_OK;
}

shore_status dimension_choose(const struct parts *parts, json_t *names, const char **dimension)
{
    bool names_rows = false;

    shore_status status = list_dimensions(parts, "", names, &names_rows);
    return status == SHORE_OK ? choose(parts_name(parts, parts->first), names, names_rows, dimension) : status;
}

int dimension_axis(json_t *description, const char *dimension)
{
    size_t axis;
    json_t *name;

    if (!dimension)
        return strcmp(shore_type_text(origin_in(description), "space"), "scalar") == 0 ? -1 : 0;
    json_array_foreach(json_object_get(description, "dimensions"), axis, name) {
        if (json_is_string(name) && strcmp(json_string_value(name), dimension) == 0)
            return (int)axis;
    }
    return -1;
}
