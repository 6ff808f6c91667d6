/* Placements, and what else the core and the plugins that ship know of extents, runs and boxes.
 *
 * A placement shows some rows of an extent at some rows of a column, above all placements with a lower sequence number.
 * A copy is therefore new placements of the same extents.
 */
#ifndef SHORE_PLACEMENT_H
#define SHORE_PLACEMENT_H

#include <shore/extent.h>

/* An extent below this size costs more to find than to read. */
#define SHORE_SMALL_EXTENT SHORE_KIB(16)

/* Whether it came in so few rows that its tiles are far from their shape. Only rewriting could help it, which would
 * undo lossy compression. */
static inline bool shore_is_stunted(const shore_extent *extent)
{
    return 2 * extent->rows < extent->tile_rows && !extent->lossy;
}

/* Whether its bytes are nothing but its cells in C order. */
static inline bool shore_is_plain(const shore_extent *extent)
{
    return extent->tiling.size == 0 && extent->index_size == 0;
}

typedef struct {
    const shore_extent *extent;
    uint64_t row;
    uint64_t rows;
    uint64_t skip; /* the row of the extent that shows at `row` */
    uint64_t sequence;
} shore_placement;

/* Of two placements, as for qsort. The younger lies on top. */
static inline int shore_compare_age(const void *one, const void *other)
{
    const shore_placement *first = (const shore_placement *)one;
    const shore_placement *second = (const shore_placement *)other;

    if (first->sequence != second->sequence)
        return first->sequence < second->sequence ? -1 : 1;
    return (first->extent->id > second->extent->id) - (first->extent->id < second->extent->id);
}

/* A run as the subject of a message: "row 5 is" or "rows 5 to 9 are". */
typedef struct {
    char text[64];
} shore_rows_name;

static inline shore_rows_name shore_name_rows(shore_run run)
{
    shore_rows_name name;
    unsigned long long first = run.row;

    if (run.rows == 1)
        snprintf(name.text, sizeof name.text, "row %llu is", first);
    else
        snprintf(name.text, sizeof name.text, "rows %llu to %llu are", first, first + run.rows - 1);
    return name;
}

/* SHORE_MISMATCH unless cells of the layout `given` belong in a column of the layout `held`. */
static inline shore_status shore_match_layout(const shore_host *host, const shore_layout *given,
                                              const shore_layout *held)
{
    if (shore_same_layout(given, held))
        return SHORE_OK;
    return host->fail(SHORE_MISMATCH, "cells are %s but the column holds %s", shore_name_layout(given).text,
                      shore_name_layout(held).text);
}

/* Whether the value is a pair [row, rows] of whole numbers, not below 0. */
static inline bool shore_run_from_json(json_t *pair, shore_run *run)
{
    json_t *row = json_array_get(pair, 0);
    json_t *rows = json_array_get(pair, 1);

    *run = (shore_run){(uint64_t)json_integer_value(row), (uint64_t)json_integer_value(rows)};
    return json_array_size(pair) == 2 && json_is_integer(row) && json_is_integer(rows) &&
           json_integer_value(row) >= 0 && json_integer_value(rows) >= 0;
}

/* A shape as a new JSON list, or NULL if memory ran out. */
static inline json_t *shore_shape_to_json(const uint64_t *shape, uint32_t ndim)
{
    json_auto_t *list = json_array();

    for (uint32_t axis = 0; axis < ndim; axis++) {
        if (json_array_append_new(list, json_integer((json_int_t)shape[axis])) != 0)
            return NULL;
    }
    return json_incref(list);
}

/* Reads [start, stop] or [start, stop, step]. False unless 0 <= start <= stop and step >= 1. */
static inline bool shore_range_from_json(json_t *bounds, shore_range *range)
{
    json_int_t start = 0;
    json_int_t stop = 0;
    json_int_t step = 1;

    if (json_unpack(bounds, json_array_size(bounds) == 3 ? "[III!]" : "[II!]", &start, &stop, &step) != 0 ||
        start < 0 || stop < start || step < 1)
        return false;

    uint64_t count = stop > start ? (uint64_t)((stop - start - 1) / step + 1) : 0;
    *range = (shore_range){(uint64_t)start, count, count > 1 ? (uint64_t)step : 1};
    return true;
}

/* A box, which is not empty, as a new value for the option `slice`; NULL if memory ran out. */
static inline json_t *shore_box_to_json(const shore_range *box, uint32_t ndim)
{
    json_auto_t *slice = json_array();

    for (const shore_range *range = box; range < box + ndim; range++) {
        uint64_t bounds[] = {range->start, range->start + (range->count - 1) * range->step + 1, range->step};
        if (json_array_append_new(slice, shore_shape_to_json(bounds, SHORE_COUNT(bounds))) != 0)
            return NULL;
    }
    return json_incref(slice);
}

#endif
