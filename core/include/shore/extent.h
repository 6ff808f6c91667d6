/* How a column is stored: immutable extents, and the placements that show their rows in columns.
 *
 * An extent holds a run of rows of one box of the cell. A placement shows some of those rows at some rows of a column,
 * above all placements with a lower sequence number. A copy is therefore new placements of the same extents.
 */
#ifndef SHORE_EXTENT_H
#define SHORE_EXTENT_H

#include <shore/plugin.h>

/* Row numbers, and the elements and bytes of a cell, stay below this, so their sums cannot overflow. */
#define SHORE_ROW_LIMIT (UINT64_C(1) << 62)

/* An extent below this size costs more to find than to read. */
#define SHORE_SMALL_EXTENT SHORE_KIB(16)

/* Rows, and the axes of a cell. */
#define SHORE_COLUMN_AXES (1 + SHORE_MAX_DIMS)

/* The bytes in a name, and the parts in a doid. */
enum {
    SHORE_MAX_NAME = 4096,
    SHORE_MAX_DEPTH = 64
};

typedef struct {
    const char *doid;     /* NULL: the store */
    const char *column;   /* NULL: the object */
    const char *snapshot; /* NULL: the present */
    uint64_t session;     /* whose drafts it is among; 0: it is public */
} shore_name;

/* A store's counters of changes, which tell whether what was read ahead is fresh. They start a file, which other
 * processes may map. */
typedef struct {
    const _Atomic uint64_t *first;
    size_t count; /* 0 if there are none */
    int file;     /* read-only */
} shore_counters;

/* The datatype and shape of a cell. */
typedef struct {
    shore_datatype datatype;
    uint32_t ndim;
    uint64_t shape[SHORE_MAX_DIMS];
} shore_layout;

/* Indices along one axis. A box is an array of these, one for each axis of the cell. A region has one for the rows,
 * and then a box. */
typedef struct {
    uint64_t start;
    uint64_t count;
    uint64_t step;
} shore_range;

typedef struct {
    uint64_t row;
    uint64_t rows;
} shore_run;

static inline shore_range shore_range_of(shore_run run)
{
    return (shore_range){run.row, run.rows, 1};
}

/* Bytes in a backend. A backend keeps files, or what it has in their place, each written under one lease. */
typedef struct {
    uint64_t writer; /* the lease */
    uint64_t file;
    uint64_t offset;
    uint64_t size; /* with any padding */
} shore_locator;

typedef struct {
    int64_t id;        /* given by the catalogue, rising in commit order */
    uint64_t identity; /* random; it seeds the checksums */
    const char *backend;
    shore_locator locator;
    uint64_t rows;
    uint64_t placed_rows; /* summed over all its placements; set by the catalogue */
    uint32_t ndim;
    const shore_range *box;
    uint64_t size; /* as it is stored */
    uint64_t block_size;
    const uint64_t *checksums; /* one for each block */
    bool variable;             /* of strings or bytes: offsets come first, then the elements */
    bool durable;              /* it was on the disk before its commit */
    const char *copy_backend;  /* a faster one that has the same bytes at `copy`, unless it has lost them; or NULL */
    shore_locator copy;

    uint64_t raw_size;      /* of its cells in C order */
    const char *steps;      /* that said how to store it, as a JSON list; or NULL */
    shore_bytes tiling;     /* where its tiles are; empty if its bytes start with its cells in C order */
    const char *codec;      /* of its tiles, or NULL */
    bool lossy;             /* its codec lost something of the cells that it was given */
    uint64_t tile_rows;     /* that a tile should have had; 0 if none were asked for */
    shore_bytes statistics; /* may be empty */
    uint64_t index_size;    /* its bytes end with an index of this size */
} shore_extent;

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

static inline uint64_t shore_box_elements(const shore_range *box, uint32_t ndim)
{
    uint64_t elements = 1;

    for (uint32_t axis = 0; axis < ndim; axis++)
        elements *= box[axis].count;
    return elements;
}

static inline void shore_whole_box(const shore_layout *layout, shore_range *box)
{
    for (uint32_t axis = 0; axis < layout->ndim; axis++)
        box[axis] = (shore_range){.count = layout->shape[axis], .step = 1};
}

/* The layout of cells whose ndim has been checked. */
static inline shore_layout shore_layout_of(const shore_cells *cells)
{
    shore_layout layout = {.datatype = cells->datatype, .ndim = cells->ndim};

    memcpy(layout.shape, cells->shape, cells->ndim * sizeof cells->shape[0]);
    return layout;
}

/* The layout of a box of a cell. */
static inline shore_layout shore_layout_of_box(const shore_layout *cell, const shore_range *box)
{
    shore_layout layout = {.datatype = cell->datatype, .ndim = cell->ndim};

    for (uint32_t axis = 0; axis < cell->ndim; axis++)
        layout.shape[axis] = box[axis].count;
    return layout;
}

static inline bool shore_same_box(const shore_range *one, const shore_range *other, uint32_t ndim)
{
    return memcmp(one, other, ndim * sizeof *one) == 0;
}

static inline bool shore_same_layout(const shore_layout *one, const shore_layout *other)
{
    return one->datatype == other->datatype && one->ndim == other->ndim &&
           memcmp(one->shape, other->shape, one->ndim * sizeof one->shape[0]) == 0;
}

/* A layout as messages show it, such as complex64[64,4]. */
typedef struct {
    char text[16 + SHORE_MAX_DIMS * 21];
} shore_layout_name;

static inline shore_layout_name shore_name_layout(const shore_layout *layout)
{
    shore_layout_name name;
    int length = snprintf(name.text, sizeof name.text, "%s", shore_datatype_name(layout->datatype));

    for (uint32_t axis = 0; axis < layout->ndim; axis++) {
        length += snprintf(name.text + length, sizeof name.text - (size_t)length, "%c%llu%s", axis ? ',' : '[',
                           (unsigned long long)layout->shape[axis], axis + 1 == layout->ndim ? "]" : "");
    }
    return name;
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
