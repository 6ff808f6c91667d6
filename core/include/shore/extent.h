/* The names and the geometry of cells, and the immutable extents in which a column is stored. */
#ifndef SHORE_EXTENT_H
#define SHORE_EXTENT_H

#include <shore/plugin.h>

/* Row numbers, and the elements and bytes of a cell, stay below this, so their sums cannot overflow. */
#define SHORE_ROW_LIMIT (UINT64_C(1) << 62)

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
    const SHORE_ATOMIC uint64_t *first;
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

/* A run of rows of one box of the cell. */
typedef struct {
    shore_locator locator;
    uint64_t rows;
    uint32_t ndim;
    const shore_range *box;
    uint64_t size; /* as it is stored */

    /* The rest is for the plugins that ship, and may change in any release. */

    int64_t id;        /* given by the catalogue, rising in commit order */
    uint64_t identity; /* random; it seeds the checksums */
    const char *backend;
    uint64_t placed_rows; /* summed over all its placements; set by the catalogue */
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

#endif
