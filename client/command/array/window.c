/* Presents some rows of a column, and a slice of their cells, as an array whose boxes can be put and got. */
#include "window.h"

#include <inttypes.h>
#include <sys/param.h>

#include "boxes.h"
#include "cutout.h"
#include "library.h"
#include "values.h"

void window_cover(struct window *window, json_t *column)
{
    shore_box cell = shape_from_json(json_object_get(column, "shape"));

    window->datatype = shore_datatype_named(json_string_value(json_object_get(column, "datatype")));
    window->box = (shore_box){.rank = MIN(cell.rank, SHORE_MAX_DIMS) + 1};
    window->box.count[0] = (uint64_t)json_integer_value(json_object_get(column, "rows"));
    memcpy(window->box.count + 1, cell.count, SHORE_MAX_DIMS * sizeof *cell.count);
}

shore_status window_narrow_rows(struct window *window, const struct invocation *invocation)
{
    uint64_t present = window->box.count[0];
    uint64_t row = flag_count(invocation, "row", 0);
    uint64_t rows = flag_count(invocation, "rows", present - MIN(row, present));

    if (row + rows > present && !window->fill)
        return fail(SHORE_UNWRITTEN, "%s/%s has only %" PRIu64 " rows", window->doid, window->column, present);
    window->box.start[0] = row;
    window->box.count[0] = rows;
    return SHORE_OK;
}

/* An empty number leaves *number as it is. A negative one counts from `end`. */
static bool parse_number(const char *text, int64_t end, int64_t *number)
{
    char *rest;

    if (!text || !text[strspn(text, " ")])
        return true;
    *number = strtoll(text, &rest, 10);
    if (*number < 0)
        *number += end;
    return !rest[strspn(rest, " ")];
}

static bool narrow_axis(struct window *window, uint32_t axis, char *text)
{
    int64_t length = (int64_t)window->box.count[axis];
    bool is_index = !strchr(text, ':') && text[strspn(text, " ")];
    int64_t start = 0;
    int64_t stop = length;
    int64_t step = 1;

    if (!parse_number(strsep(&text, ":"), length, &start) || !parse_number(strsep(&text, ":"), length, &stop) ||
        !parse_number(strsep(&text, ":"), 0, &step) || text || start < 0 || start > length - is_index)
        return false;
    if (is_index)
        stop = start + 1;
    if (stop < start || stop > length || step < 1)
        return false;

    window->box.start[axis] = (uint64_t)start;
    window->box.count[axis] = howmany((uint64_t)(stop - start), (uint64_t)step);
    window->step[axis] = (uint64_t)step;
    return true;
}

shore_status window_narrow_cells(struct window *window, const char *slice)
{
    if (!slice)
        return SHORE_OK;

    SHORE_AUTO_FREE char *copy = strdup(slice);
    if (!copy)
        return fail_memory();

    window->sliced = true;
    char *rest = copy;
    for (uint32_t axis = 1; rest; axis++) {
        if (axis == window->box.rank)
            return fail(SHORE_INVALID, "the slice %s has more axes than the %" PRIu32 " of a cell of %s/%s", slice,
                        axis - 1, window->doid, window->column);
        if (!narrow_axis(window, axis, strsep(&rest, ",")))
            return fail(SHORE_INVALID,
                        "part %" PRIu32 " of the slice %s is not INDEX or START:STOP:STEP within a length of %" PRIu64,
                        axis, slice, window->box.count[axis]);
    }
    return SHORE_OK;
}

shore_status window_select(struct window *window, const struct invocation *invocation, json_t *options,
                           json_t **description)
{
    json_auto_t *column = NULL;

    *window = (struct window){invocation->store, operand(invocation, 0), operand(invocation, 1), options,
                              .fill = flag_value(invocation, "fill")};
    shore_status status = library_query(window->store, window->doid, window->column, &column, json_incref(options));
    if (status != SHORE_OK)
        return status;
    if (description)
        *description = json_incref(column);

    window_cover(window, column);
    status = window_narrow_rows(window, invocation);
    return status == SHORE_OK ? window_narrow_cells(window, flag_text(invocation, "slice")) : status;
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
                     shore_datatype_name(window->datatype), "shape", shape_to_json(box->count + 1, box->rank - 1));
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
        if (json_array_append_new(slice, shape_to_json((uint64_t[]){start, stop, step}, step > 1 ? 3 : 2)) != 0)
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
    static const char *const keys[] = {"attributes", "attribute_types", "dimensions", "on_put", "on_get"};
    json_auto_t *options = json_pack("{sb}", "draft", true);
    struct window draft = *window;

    for (size_t i = 0; i < SHORE_COUNT(keys); i++) {
        json_t *value = json_object_get(column, keys[i]);
        if (value && json_object_set(options, keys[i], value) != 0)
            return fail_memory();
    }
    draft.options = options;
    return options ? window_create(&draft) : fail_memory();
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
