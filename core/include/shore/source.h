/* A source is an array, with rows as its first axis, of which any region can be read: cells of a column, the cells of a
 * put, or what a step makes of another source. Nothing is computed until it is read, so steps nest without storing what
 * lies between them. */
#ifndef SHORE_SOURCE_H
#define SHORE_SOURCE_H

#include <shore/extent.h>

typedef struct shore_source shore_source;

/* Rows of an object, as `where` chooses them, or indices of any axis. Any number of threads may ask at once. */
typedef struct shore_row_set shore_row_set;
struct shore_row_set {
    uint64_t count;
    /* How many of its rows lie below this one. */
    uint64_t (*before)(const shore_row_set *set, uint64_t row);
    /* Gives `count` of its rows in rising order, after the `skipped` lowest. */
    void (*list)(const shore_row_set *set, uint64_t skipped, uint64_t count, uint64_t *rows);
    void (*close)(shore_row_set *set);
};

/* Some of the indices of an axis, in their order. */
typedef struct shore_pick shore_pick;
struct shore_pick {
    shore_range range;
    const shore_row_set *set;  /* takes the place of `range`; or NULL */
    uint64_t among;            /* the length that the axis had */
    const shore_pick *earlier; /* which gave it that length; or NULL */
};

typedef struct {
    const char *name;       /* of its dimension, or NULL */
    const shore_pick *pick; /* the last that was made of it, which another column must follow to match; or NULL */
} shore_axis;

/* The axes of its source are named for some of those that it describes. If it has the name of its one axis, it is that
 * dimension's own coordinate. */
typedef struct {
    const char *name;
    const shore_source *source;
} shore_coordinate;

/* What the axes and the values of a source mean. A copy stores this with them. The cells of a put have none of it. */
typedef struct {
    shore_name origin; /* the column with which the steps began */
    shore_axis axes[SHORE_COLUMN_AXES];
    json_t *attributes; /* as a query gives them, or NULL. A step that needs others makes new ones */
    json_t *attribute_types;
    const shore_coordinate *coordinates;
    size_t coordinate_count;
} shore_labels;

/* It lives in an arena. */
struct shore_source {
    /* Reads a region that is not empty. `cells` describes it, and has room for it unless it is of strings or bytes.
     * Those are allocated, as by a get. */
    shore_status (*read)(const shore_source *source, const shore_range *region, shore_cells *cells);

    shore_layout layout;
    uint64_t rows;
    uint64_t element_size;             /* for strings and bytes, a guess */
    uint64_t grain[SHORE_COLUMN_AXES]; /* a region whose sides are multiples of these wastes least; 0 counts as 1 */
    bool pointwise;                    /* each element comes from the one in the same place of the first source alone */
    bool serial;                       /* only the task's own thread may read it; otherwise any number at once */
    bool parallel;                     /* it takes a region of any size, and shares the work among threads by itself */

    shore_labels labels;

    /* Not NULL if its rows are those of a partitioned object. A step keeps this if each of
     * its rows is best made where the same row of its input lies. */
    const struct shore_spread *spread;
    json_t *steps; /* with `spread`, from the core: those that made it, or NULL */

    uint64_t
        reserved[8]; /* a step builds its source in a struct of its own, so this one cannot grow. Keep the input's */
};

static inline uint64_t shore_axis_length(const shore_source *source, uint32_t axis)
{
    return axis == 0 ? source->rows : source->layout.shape[axis - 1];
}

static inline void shore_set_axis_length(shore_source *source, uint32_t axis, uint64_t length)
{
    *(axis == 0 ? &source->rows : &source->layout.shape[axis - 1]) = length;
}

/* The axis with this name, or -1. */
static inline int shore_axis_named(const shore_source *source, const char *name)
{
    for (uint32_t axis = 0; name && axis <= source->layout.ndim; axis++) {
        if (source->labels.axes[axis].name && strcmp(source->labels.axes[axis].name, name) == 0)
            return (int)axis;
    }
    return -1;
}

/* The coordinate with this name, or NULL. */
static inline const shore_source *shore_coordinate_named(const shore_source *source, const char *name)
{
    for (size_t i = 0; name && i < source->labels.coordinate_count; i++) {
        if (strcmp(source->labels.coordinates[i].name, name) == 0)
            return source->labels.coordinates[i].source;
    }
    return NULL;
}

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
