/* A whole column, here or anywhere in the cluster, as a labelled source.
 *
 * Its coordinates are those of the CF conventions: the columns of its object that are named for its dimensions, and
 * those that its attribute `coordinates` lists. */
#include "column.h"

#include "../arena.h"
#include "../error.h"
#include "coordinate.h"
#include "excerpt.h"
#include "labels.h"

static shore_status describe_here(shore_task *task, const shore_name *name, json_t *description)
{
    return task->core->catalog->describe(task->core->catalog_instance, name, SHORE_OMIT_STORAGE, description);
}

static shore_status open_here(shore_task *task, const shore_name *name, json_t *description,
                              const shore_source **source)
{
    const shore_core *core = task->core;
    shore_view *view = arena_allocate(task->arena, sizeof *view);
    shore_range *box = arena_allocate(task->arena, SHORE_MAX_DIMS * sizeof *box);

    if (!view || !box)
        return SHORE_NO_MEMORY;
    shore_status status =
        core->catalog->find(core->catalog_instance, task->arena, name, (shore_run){0, SHORE_ALL_ROWS}, view);
    if (status == SHORE_OK)
        status = describe_here(task, name, description);
    if (status != SHORE_OK)
        return status;

    shore_whole_box(&view->column.layout, box);
    return excerpt_open(core, task->arena,
                        &(shore_excerpt){view, shore_range_of(view->run), box, .bytes_read = &task->bytes_read},
                        source);
}

static void adopt_description(const shore_name *name, json_t *description, shore_labels *labels)
{
    json_t *dimensions = json_object_get(description, "dimensions");

    *labels = (shore_labels){*name, .attributes = json_object_get(description, "attributes"),
                             .attribute_types = json_object_get(description, "attribute_types")};
    for (size_t axis = 0; axis < SHORE_COLUMN_AXES; axis++)
        labels->axes[axis].name = json_string_value(json_array_get(dimensions, axis));
}

/* It has no coordinates yet. */
static shore_status open_bare(shore_task *task, const shore_name *name, json_t *request, shore_source **source,
                              json_t **on_get)
{
    json_t *description = arena_keep(task->arena, json_object());
    const shore_source *cells = NULL;

    shore_status status = description ? SHORE_OK : SHORE_NO_MEMORY;
    if (status == SHORE_OK && task->client)
        status = task->client->open_distant(task->client, task, name, request, description, &cells);
    if (status == SHORE_OK && !cells)
        status = open_here(task, name, description, &cells);
    if (status != SHORE_OK)
        return status;

    if (on_get)
        *on_get = json_object_get(description, "on_get");
    *source = labels_renew(task, cells);
    if (*source)
        adopt_description(name, description, &(*source)->labels);
    return *source ? SHORE_OK : SHORE_NO_MEMORY;
}

/* One that is absent or does not fit is none. */
static shore_status add_coordinate(shore_task *task, shore_source *subject, const char *column)
{
    shore_labels *labels = &subject->labels;
    shore_name name = labels->origin;
    shore_source *opened = NULL;
    const shore_source *fitted = NULL;

    if (!column || shore_coordinate_named(subject, column))
        return SHORE_OK;
    name.column = column;
    shore_status status = open_bare(task, &name, NULL, &opened, NULL);
    if (status == SHORE_OK)
        status = coordinate_fit(task, subject, opened, &fitted);
    if (status != SHORE_OK || !fitted)
        return status == SHORE_NOT_FOUND ? SHORE_OK : status;

    shore_coordinate *all = arena_grow(task->arena, (void *)labels->coordinates, labels->coordinate_count, sizeof *all);
    if (!all)
        return SHORE_NO_MEMORY;
    all[labels->coordinate_count++] = (shore_coordinate){column, fitted};
    labels->coordinates = all;
    return SHORE_OK;
}

static shore_status add_coordinates(shore_task *task, shore_source *subject)
{
    const char *listed = json_string_value(json_object_get(subject->labels.attributes, "coordinates"));
    char *names = listed ? arena_duplicate(task->arena, listed, strlen(listed) + 1) : NULL;
    shore_status status = listed && !names ? SHORE_NO_MEMORY : SHORE_OK;

    for (uint32_t axis = 0; status == SHORE_OK && axis <= subject->layout.ndim; axis++)
        status = add_coordinate(task, subject, subject->labels.axes[axis].name);
    while (status == SHORE_OK && names) {
        const char *name = strsep(&names, " \t\n,");
        status = add_coordinate(task, subject, *name ? name : NULL);
    }
    return status;
}

shore_status column_open(shore_task *task, const shore_name *name, json_t *request, const shore_source **source,
                         json_t **on_get)
{
    shore_source *opened = NULL;

    shore_status status = open_bare(task, name, request, &opened, on_get);
    *source = opened;
    return status == SHORE_OK ? add_coordinates(task, opened) : status;
}

shore_status column_read_labels(shore_task *task, const shore_name *name, const shore_column *column,
                                shore_labels *labels)
{
    json_t *description = arena_keep(task->arena, json_object());
    shore_source whole = {.layout = column->layout, .rows = column->rows};

    shore_status status = description ? describe_here(task, name, description) : SHORE_NO_MEMORY;
    if (status != SHORE_OK)
        return status;
    adopt_description(name, description, &whole.labels);
    status = add_coordinates(task, &whole);
    *labels = whole.labels;
    return status;
}
