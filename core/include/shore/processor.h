/* A processor does a step such as {"op": "tile", "shape": [64, 16]}, and is named by its `op` or, if that is
 * "compress", by its `codec`.
 *
 * A step either transforms cells, and then its processor has `derive`, or says how they are stored. All callbacks are
 * optional, and the thread model is SHORE_THREADS_PARALLEL. `check` and `derive` fail with SHORE_MISMATCH if the step
 * is well formed but does not suit these cells. A step that has `columns` is then passed over.
 */
#ifndef SHORE_PROCESSOR_H
#define SHORE_PROCESSOR_H

#include <shore/source.h>
#include <shore/stage.h>

/* Has a function compiled for wider vectors too, among which the loader chooses. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define SHORE_VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define SHORE_VECTORIZED
#endif

/* Elements in C order: a tile, or all of an extent. Strings and bytes come as one axis of uint8. The cells of a put may
 * lie where a daemon's client can change them, so whatever they hold, and however it changes, must do no harm. */
typedef struct {
    shore_datatype datatype;
    uint32_t axes; /* rows first */
    uint64_t shape[SHORE_COLUMN_AXES];
    uint64_t count;
    size_t size;
    void *data;
} shore_block;

/* A step as it applies to one column. */
typedef struct {
    json_t *step;
    const void *marks; /* elements that stand for a missing value, by the column's attributes */
    size_t mark_count;
    bool exact; /* a lossy codec must lose nothing this time */
} shore_setting;

/* How the elements of an extent are ordered. */
typedef struct {
    bool tiled;
    uint64_t tile[SHORE_COLUMN_AXES];
    /* Optional: tiles are stored in rising order of this, given their position among `counts` on each axis. */
    uint64_t (*rank)(const uint64_t *position, const uint64_t *counts, uint32_t axes);
    uint32_t levels; /* coarse levels that are stored apart */
} shore_arrangement;

typedef struct shore_processor {
    shore_plugin plugin;     /* its configuration is its entry in `processors` */
    const char *const *keys; /* that a step may have besides `op`, `codec`, `columns`, `exact` and `off`, then NULL */

    /* Storing. */

    /* Checks a step against the cells, and changes their arrangement if that is its job. */
    shore_status (*check)(void *instance, json_t *step, const shore_layout *layout, shore_arrangement *arrangement);

    /* A codec. *size comes as the room at `target`, and is set to 0 if that is too little. Decoding gets no step, so
     * the bytes say all that it needs, in every later version too. It fills block->data. */
    shore_status (*encode)(void *instance, const shore_setting *setting, const shore_block *block, void *target,
                           size_t *size);
    shore_status (*decode)(void *instance, const void *data, size_t size, const shore_block *block);
    bool lossy;

    /* Make an extent's `statistics` and its index, in memory from malloc, or leave them empty. They are given the cells
     * as a get will return them. docs/format.md has the forms that `where` understands. */
    shore_status (*summarize)(void *instance, const shore_setting *setting, const shore_block *cells,
                              shore_bytes *statistics);
    shore_status (*index)(void *instance, const shore_setting *setting, const shore_block *cells, shore_bytes *index);

    /* Transforming. */

    /* Makes a source in the task's arena. The step outlives it. */
    shore_status (*derive)(void *instance, shore_task *task, json_t *step, const shore_source *input,
                           const shore_source **output);

    /* Answering, which only processors that ship do: others leave these NULL. Both add to the reply's `bytes_read`, and
     * the caller has pinned the catalogue. */

    /* Chooses the rows of a run, which may be SHORE_ALL_ROWS, that meet the task's `where`. If the name has a column,
     * `view` becomes one of that column in the state from which they were chosen. The caller closes the set. */
    shore_status (*choose)(void *instance, shore_task *task, const shore_name *name, shore_run run,
                           struct shore_view *view, shore_row_set **chosen);
    /* Adds the statistics of a view, or of those of its rows that are `chosen`, to the reply. */
    shore_status (*describe)(void *instance, shore_task *task, const struct shore_view *view,
                             const shore_row_set *chosen);
} shore_processor;

/* A block with the shape of a region. */
static inline shore_block shore_block_of(shore_datatype datatype, const shore_range *region, uint32_t axes, void *data)
{
    shore_block block = {datatype, axes, .count = shore_box_elements(region, axes), .data = data};

    for (uint32_t axis = 0; axis < axes; axis++)
        block.shape[axis] = region[axis].count;
    block.size = block.count * shore_datatype_size(datatype);
    return block;
}

#endif
