/* Presents some rows of a column, and a slice of their cells, as an array whose boxes can be put and got. */
#include "window.h"

#include <sys/param.h>

#include "boxes.h"
#include "cutout.h"
#include "json_keys.h"
#include "values.h"

void window_cover(struct window *window, json_t *column)
{
    shore_box cell = shape_from_json(json_object_get(column, "shape"));

    window->datatype = shore_datatype_named(json_string_value(json_object_get(column, "datatype")));
    window->box = (shore_box){.rank = MIN(cell.rank, SHORE_MAX_DIMS) + 1};
    window->box.count[0] = (uint64_t)json_integer_value(json_object_get(column, "rows"));
    memcpy(window->box.count + 1, cell.count, SHORE_MAX_DIMS * sizeof *cell.count);
}

shore_box window_whole(const struct window *window)
{
    shore_box whole = window->box;

    memset(whole.start, 0, sizeof whole.start);
    return whole;
}

shore_status window_visit(const struct window *window, shore_status (*visit)(void *, const shore_box *), void *context)
{
    size_t size = shore_datatype_size(window->datatype);

    return boxes_visit(
        &(struct boxes){window->column, window_whole(window), NULL, size, size + sizeof(double), visit, context});
}

json_t *window_report(const struct window *window)
{
    const shore_box *box = &window->box;

    return json_pack("{ss ss sI sI ss so}", "doid", window->doid, "column", window->column, "row",
                     (json_int_t)box->start[0], "rows", (json_int_t)box->count[0], "datatype",
                     shore_datatype_name(window->datatype), "shape",
                     shore_shape_to_json(box->count + 1, box->rank - 1));
}

json_t *window_slice(const struct window *window, const shore_box *box)
{
    if (!window->sliced && memcmp(box->count + 1, window->box.count + 1, (box->rank - 1) * sizeof *box->count) == 0)
        return json_null();

    json_auto_t *slice = json_array();
    for (uint32_t axis = 1; axis < box->rank; axis++) {
        uint64_t step = MAX(window->step[axis], 1);
        uint64_t start = window->box.start[axis] + box->start[axis] * step;
        uint64_t stop = box->count[axis] ? start + (box->count[axis] - 1) * step + 1 : start;
        if (json_array_append_new(slice, shore_shape_to_json((uint64_t[]){start, stop, step}, step > 1 ? 3 : 2)) != 0)
            return NULL;
    }
    return json_incref(slice);
}

static json_t *options_for(const struct window *window, const shore_box *box, bool getting, json_t *fill)
{
    json_auto_t *slice = window_slice(window, box);
    json_auto_t *options = json_pack("{sO* sO* sO*}", "slice", json_is_null(slice) ? NULL : slice, "fill", fill,
                                     "verbatim", getting ? json_true() : NULL);

    if (!slice || json_object_update(options, window->options) != 0)
        return NULL;
    if (json_is_null(slice))
        json_object_del(options, "cell_shape");
    return json_incref(options);
}

static shore_ref ref_for(const struct window *window, const shore_box *box)
{
    return (shore_ref){window->doid, window->column, window->box.start[0] + box->start[0], box->count[0]};
}

shore_status window_put(struct window *window, const shore_box *box, const struct elements *elements)
{
    shore_ref at = ref_for(window, box);
    shore_cells cells = {elements->datatype, box->rank - 1, .data = elements->data, .size = elements->size,
                         .offsets = elements->offsets};

    memcpy(cells.shape, box->count + 1, cells.ndim * sizeof *cells.shape);
    if (window->sink)
        return sink_put(window->sink, &at, &cells, options_for(window, box, false, NULL));
    return library_put(window->store, &at, &cells, at.row == SHORE_APPEND ? &window->box.start[0] : NULL,
                       options_for(window, box, false, NULL));
}

shore_status window_create(struct window *window)
{
    const struct elements nothing = {window->datatype,
                                     .offsets = is_variable(window->datatype) ? &(uint64_t){0} : NULL};
    shore_box none = window_whole(window);

    none.count[0] = 0;
    return window_put(window, &none, &nothing);
}

shore_status window_create_like(const struct window *window, json_t *column)
{
    json_auto_t *options = json_pack("{sb}", "draft", true);
    struct window draft = *window;

    if (copy_keys(options, column, KEYS("attributes", "attribute_types", "dimensions", "on_put", "on_get")) != 0)
        return fail_memory();
    draft.options = options;
    return window_create(&draft);
}

/* A new value. 0 suits every datatype, so that an object with gaps in columns of several can be exported. */
static json_t *fill_of(const struct window *window)
{
    bool is_zero = json_is_integer(window->fill) && json_integer_value(window->fill) == 0;

    if (is_zero && is_variable(window->datatype))
        return json_string("");
    return is_zero && window->datatype == SHORE_BOOL ? json_false() : json_incref(window->fill);
}

/* One `fill` serves all columns of an export, so it goes only to those that need it: it may not suit the others. */
shore_status window_get_cells(const struct window *window, const shore_box *box, shore_cells *cells)
{
    const shore_cells empty = *cells;
    shore_ref at = ref_for(window, box);

    shore_status status = library_get(window->store, &at, cells, options_for(window, box, true, NULL));
    if (status != SHORE_UNWRITTEN)
        return status;
    if (!window->fill)
        return fail(status, "%s (--fill VALUE)", error_message());
    json_auto_t *fill = fill_of(window);
    *cells = empty;
    return library_get(window->store, &at, cells, options_for(window, box, true, fill));
}

shore_status window_get(const struct window *window, const shore_box *box, void *buffer, size_t limit,
                        struct elements *elements)
{
    *elements = (struct elements){window->datatype, box_records(box)};
    if (window->held)
        return cutout_copy(window->held, box, buffer, limit, elements);

    size_t capacity = is_variable(window->datatype) ? limit : elements->count * shore_datatype_size(window->datatype);
    if (!buffer && capacity > 0) {
        buffer = elements->memory = malloc(capacity);
        if (!buffer)
            return fail_memory();
    }

    shore_cells cells = {.data = buffer, .capacity = capacity};
    shore_status status = window_get_cells(window, box, &cells);
    if (status != SHORE_OK)
        return status;

    elements->data = cells.data;
    elements->size = cells.size;
    elements->offsets = elements->library_offsets = cells.offsets;
    elements->library_data = buffer ? NULL : cells.data;
    if (cells.datatype != window->datatype || cells.ndim != box->rank - 1 ||
        memcmp(cells.shape, box->count + 1, cells.ndim * sizeof *cells.shape) != 0)
        return fail(SHORE_MISMATCH, "%s/%s was replaced while it was being read", window->doid, window->column);
    return SHORE_OK;
}
