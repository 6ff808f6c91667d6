/* A source is an array, with rows as its first axis, of which any region can be read: cells of a column, the cells of a
 * put, or what a step makes of another source. Nothing is computed until it is read, so steps nest without storing what
 * lies between them. */
#ifndef SHORE_SOURCE_H
#define SHORE_SOURCE_H

#include <shore/extent.h>

/* It lives in an arena. */
typedef struct shore_source shore_source;
struct shore_source {
    /* Reads a region that is not empty. `cells` describes it, and has room for it unless it is of strings or bytes.
     * Those are allocated, as by a get. */
    shore_status (*read)(const shore_source *source, const shore_range *region, shore_cells *cells);

    shore_layout layout;
    uint64_t rows;
    uint64_t element_size;             /* for strings and bytes, a guess */
    uint64_t grain[SHORE_COLUMN_AXES]; /* a region whose sides are multiples of these wastes least; 0 counts as 1 */
    bool pointwise;                    /* each element comes from the one in the same place of the first source */
    bool serial;                       /* only the task's own thread may read it; otherwise any number at once */
    bool parallel;                     /* it takes a region of any size, and shares the work among threads by itself */
};

/* Rows of an object, as `where` chooses them. Any number of threads may ask at once. */
typedef struct shore_row_set shore_row_set;
struct shore_row_set {
    uint64_t count;
    /* How many of its rows lie below this one. */
    uint64_t (*before)(const shore_row_set *set, uint64_t row);
    /* Gives `count` of its rows in rising order, after the `skipped` lowest. */
    void (*list)(const shore_row_set *set, uint64_t skipped, uint64_t count, uint64_t *rows);
    void (*close)(shore_row_set *set);
};

static inline void shore_whole_region(const shore_source *source, shore_range *region)
{
    region[0] = (shore_range){0, source->rows, 1};
    shore_whole_box(&source->layout, region + 1);
}

/* Cells that describe a region of a source, at `data`. */
static inline shore_cells shore_cells_of(const shore_source *source, const shore_range *region, void *data)
{
    shore_cells cells = {source->layout.datatype, source->layout.ndim, .rows = region[0].count, .data = data};

    for (uint32_t axis = 0; axis < cells.ndim; axis++)
        cells.shape[axis] = region[1 + axis].count;
    cells.size = cells.capacity = shore_box_elements(region, 1 + cells.ndim) * shore_datatype_size(cells.datatype);
    return cells;
}

/* Reads a region of numbers or bools. */
static inline shore_status shore_read_region(const shore_source *source, const shore_range *region, void *data)
{
    shore_cells cells = shore_cells_of(source, region, data);

    return source->read(source, region, &cells);
}

#endif
