/* Carries objects and columns from one store into drafts of another. What was never written stays so. */
#include "carrier.h"

#include <sys/param.h>

#include <shore/builtin/placement.h>

#include "../join.h"
#include "../library.h"
#include "core/cells.h"
#include "core/extent/box.h"
#include "core/extent/split.h"

#define LOAD_SIZE SHORE_MIB(16)

/* In bytes. A load whose strings are longer is cut further. */
enum {
    USUAL_STRING = 64
};

struct haul {
    const struct carrier *carrier;
    const shore_ref *from;
    const shore_ref *to;
    shore_layout layout;
    void *buffer;
    json_t *steps; /* with which the source stores most of its cells; or NULL */

    /* With `where`, runs are of the rows as they have closed up, from the first that was asked for. */
    const uint64_t *chosen;
    uint64_t chosen_count;
};

/* The carrier's state with further options, which it takes over. NULL if memory ran out. */
static json_t *reading(const struct carrier *carrier, json_t *more)
{
    json_auto_t *options = more;

    return json_object_update(options, carrier->state) == 0 ? json_incref(options) : NULL;
}

/* The rows of the source among which those of a run lie. */
static shore_run origin_of(const struct haul *haul, shore_run run)
{
    if (!haul->carrier->where)
        return run;

    const uint64_t *chosen = haul->chosen + (run.row - haul->from->row);
    return (shore_run){chosen[0], chosen[run.rows - 1] + 1 - chosen[0]};
}

/* Where a row of the source, or else the next chosen one, comes to lie. */
static uint64_t place_of(const struct haul *haul, uint64_t row)
{
    uint64_t low = 0;

    for (uint64_t high = haul->chosen_count; low < high;) {
        uint64_t middle = low + (high - low) / 2;

        if (haul->chosen[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    return haul->carrier->where ? haul->from->row + low : row;
}

static json_t *annotations(const struct carrier *carrier, json_t *description, json_t *backend)
{
    description = carrier->bare ? NULL : description;
    return json_pack("{sb sO* sO* sO* sO* sO* sO*}", "draft", !carrier->publicly, "on_put",
                     json_object_get(description, "on_put"), "on_get", json_object_get(description, "on_get"),
                     "attributes", json_object_get(description, "attributes"), "attribute_types",
                     json_object_get(description, "attribute_types"), "dimensions",
                     json_object_get(description, "dimensions"), "backend", backend);
}

static shore_status carry_box(const struct haul *haul, shore_run run, const shore_range *box);

static shore_status carry_parts(const struct haul *haul, shore_run run, const shore_range *box, uint64_t most_elements)
{
    shore_range region[SHORE_COLUMN_AXES];
    shore_status status = SHORE_OK;

    region_make(shore_range_of(run), box, haul->layout.ndim, region);
    struct split split = split_region(region, 1 + haul->layout.ndim, NULL, MAX(most_elements, 1), 1);
    for (size_t i = 0; status == SHORE_OK && i < split.parts; i++) {
        struct part part = split_part(&split, i);
        status = carry_box(haul, range_span(part.region[0]), part.region + 1);
    }
    return status;
}

/* Strings and bytes show their size only when they do not fit. One alone gets what memory it needs. */
static shore_status carry_box(const struct haul *haul, shore_run run, const shore_range *box)
{
    const struct carrier *carrier = haul->carrier;
    uint64_t elements = run.rows * shore_box_elements(box, haul->layout.ndim);
    json_auto_t *slice = shore_box_to_json(box, haul->layout.ndim);
    shore_cells cells = {.data = elements > 1 ? haul->buffer : NULL, .capacity = elements > 1 ? LOAD_SIZE : 0};
    shore_run origin = origin_of(haul, run);

    shore_status status = library_get(
        carrier->source, &(shore_ref){haul->from->doid, haul->from->column, origin.row, origin.rows}, &cells,
        reading(carrier, json_pack("{sO sb sO*}", "slice", slice, "verbatim", true, "where", carrier->where)));
    if (status == SHORE_TOO_SMALL)
        return carry_parts(haul, run, box, elements / (2 * howmany(MAX(cells.size, LOAD_SIZE), LOAD_SIZE)));
    if (status != SHORE_OK)
        return status;

    status =
        library_put(carrier->target, &(shore_ref){haul->to->doid, haul->to->column, run.row + carrier->shift, run.rows},
                    &cells, NULL,
                    json_pack("{sb ss sO sb sO*}", "draft", !carrier->publicly, "ack", "buffered", "slice", slice,
                              "verbatim", true, "process", haul->steps));
    if (cells.data != haul->buffer)
        shore_free(cells.data);
    shore_free(cells.offsets);
    return status;
}

static void read_box(json_t *slice, const shore_layout *layout, shore_range *box)
{
    shore_whole_box(layout, box);
    for (uint32_t axis = 0; axis < MIN(json_array_size(slice), layout->ndim); axis++) {
        json_int_t start = 0;
        json_int_t stop = 0;
        json_int_t step = 1;

        json_unpack(json_array_get(slice, axis), "[III]", &start, &stop, &step);
        box[axis] = (shore_range){(uint64_t)start, (uint64_t)howmany(stop - start, MAX(step, 1)), (uint64_t)step};
    }
}

static shore_status carry_boxes(const struct haul *haul, json_t *boxes, shore_run wanted, uint64_t *end)
{
    size_t element_size = shore_datatype_size(haul->layout.datatype);
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < json_array_size(boxes); i++) {
        json_t *entry = json_array_get(boxes, i);
        uint64_t row = (uint64_t)json_integer_value(json_array_get(entry, 0));
        uint64_t rows = (uint64_t)json_integer_value(json_array_get(entry, 1));
        uint64_t first = MAX(place_of(haul, row), wanted.row);
        uint64_t after = MIN(place_of(haul, row + rows), wanted.row + wanted.rows);
        shore_range box[SHORE_MAX_DIMS];

        read_box(json_array_get(entry, 2), &haul->layout, box);
        if (first >= after || shore_box_elements(box, haul->layout.ndim) == 0)
            continue;
        *end = MAX(*end, after);
        status = carry_parts(haul, (shore_run){first, after - first}, box,
                             LOAD_SIZE / (element_size ? element_size : USUAL_STRING));
    }
    return status;
}

/* Cells of no elements have no boxes, and their rows come with the column. */
static shore_status create_column(struct haul *haul, json_t *description, shore_run wanted, uint64_t *end)
{
    const shore_ref *from = haul->from;
    shore_cells cells = {0};

    shore_status status = library_get(haul->carrier->source, &(shore_ref){from->doid, from->column}, &cells,
                                      reading(haul->carrier, json_pack("{sb}", "verbatim", true)));
    if (status != SHORE_OK)
        return status;

    haul->layout = shore_layout_of(&cells);
    uint64_t rows = cells_per_row(&cells) == 0 ? wanted.rows : 0;
    *end = rows > 0 ? wanted.row + rows : 0;

    /* The owner of a partitioned object has columns that are longer than what is written in them. */
    json_t *options = annotations(haul->carrier, description, haul->carrier->backend);
    if (rows == 0 && from->row == 0 && from->rows == SHORE_ALL_ROWS)
        json_object_set_new(options, "extend", json_integer((json_int_t)wanted.rows));
    status = library_put(haul->carrier->target,
                         &(shore_ref){haul->to->doid, haul->to->column, wanted.row + haul->carrier->shift, rows},
                         &cells, NULL, options);
    shore_free(cells.data);
    shore_free(cells.offsets);
    return status;
}

/* Makes `wanted` the run that its chosen rows will take. The caller frees *chosen. */
static shore_status choose(struct haul *haul, shore_run *wanted, void **chosen)
{
    const struct carrier *carrier = haul->carrier;
    shore_cells numbers = {0};

    shore_status status =
        library_get(carrier->source, &(shore_ref){haul->from->doid, haul->from->column, wanted->row, wanted->rows},
                    &numbers, reading(carrier, json_pack("{sO sb}", "where", carrier->where, "row_numbers", true)));
    haul->chosen = *chosen = numbers.data;
    haul->chosen_count = wanted->rows = numbers.rows;
    return status;
}

shore_status carry_column(const struct carrier *carrier, const shore_ref *from, const shore_ref *to, uint64_t *end)
{
    SHORE_AUTO_FREE void *buffer = malloc(LOAD_SIZE);
    SHORE_AUTO_FREE void *chosen = NULL;
    struct haul haul = {carrier, from, to, .buffer = buffer};
    json_auto_t *description = NULL;

    if (!buffer)
        return fail_memory();
    shore_status status = library_query(carrier->source, from->doid, from->column, &description,
                                        reading(carrier, json_pack("{sb}", "boxes", true)));
    if (status != SHORE_OK)
        return status;

    uint64_t present = MAX((uint64_t)json_integer_value(json_object_get(description, "rows")), from->row) - from->row;
    shore_run wanted = {from->row, from->rows == SHORE_ALL_ROWS ? present : from->rows};
    if (wanted.rows > present)
        return fail(SHORE_UNWRITTEN, "%s never written",
                    shore_name_rows((shore_run){wanted.row + present, wanted.rows - present}).text);

    haul.steps =
        carrier->bare ? NULL : json_object_get(json_array_get(json_object_get(description, "encodings"), 0), "steps");
    status = carrier->where ? choose(&haul, &wanted, &chosen) : SHORE_OK;
    if (status == SHORE_OK)
        status = create_column(&haul, description, wanted, end);
    return status == SHORE_OK ? carry_boxes(&haul, json_object_get(description, "boxes"), wanted, end) : status;
}

static shore_status carry_child(const struct carrier *carrier, const char *from, const char *to, const char *name)
{
    SHORE_AUTO_FREE char *from_child = join(from, "/", name);
    SHORE_AUTO_FREE char *to_child = join(to, "/", name);
    struct carrier whole = *carrier;

    whole.where = NULL;
    return from_child && to_child ? carry_object(&whole, from_child, to_child) : fail_memory();
}

shore_status carry_object(const struct carrier *carrier, const char *from, const char *to)
{
    json_auto_t *description = NULL;
    const char *column;
    json_t *value;
    size_t index;

    shore_status status = library_query(carrier->source, from, NULL, &description,
                                        reading(carrier, json_pack("{ss}", "omit", "storage")));
    if (status != SHORE_OK)
        return status;

    uint64_t reserved = carrier->where ? 0 : (uint64_t)json_integer_value(json_object_get(description, "reserved"));
    status = library_put(carrier->target, &(shore_ref){to, NULL, 0, reserved}, NULL, NULL,
                         annotations(carrier, description, NULL));
    json_object_foreach(json_object_get(description, "columns"), column, value) {
        if (status == SHORE_OK)
            status = carry_column(carrier, &(shore_ref){from, column, 0, SHORE_ALL_ROWS}, &(shore_ref){to, column},
                                  &(uint64_t){0});
    }
    json_array_foreach(json_object_get(description, "objects"), index, value) {
        if (status == SHORE_OK)
            status = carry_child(carrier, from, to, json_string_value(value));
    }
    return status;
}
