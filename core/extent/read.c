/* Reads cells from a view: plans the get, finds room for its result, and has that painted. */
#include "read.h"

#include <inttypes.h>
#include <sys/param.h>

#include "../arena.h"
#include "../cells.h"
#include "paint.h"

struct gaps {
    shore_run first;
    uint64_t end; /* of the last */
    size_t count;
};

static shore_status refuse_gaps(shore_run first, size_t count)
{
    char others[64] = "";

    if (count > 1)
        snprintf(others, sizeof others, " (and %zu more runs of rows)", count - 1);
    return fail(SHORE_UNWRITTEN, "%s%s never written, or not in all of the cell; `fill` reads them as a value",
                shore_name_rows(first).text, others);
}

/* A gap may go on from one plan into the next. */
static shore_status count_gaps(struct painting *painting, shore_arena *arena, const shore_plan *plan, void *context)
{
    struct gaps *gaps = context;

    (void)painting;
    (void)arena;
    for (size_t i = 0; i < plan->gap_count; i++) {
        shore_run gap = plan->gaps[i];

        if (gaps->count == 0)
            gaps->first.row = gap.row;
        gaps->count += gaps->count == 0 || gap.row != gaps->end;
        gaps->end = gap.row + gap.rows;
        if (gaps->count == 1)
            gaps->first.rows += gap.rows;
    }
    return SHORE_OK;
}

static shore_status require_written(struct painting *painting)
{
    shore_run run = painting->run;
    uint64_t end = run.row + run.rows;
    struct gaps gaps = {0};

    if (painting->per_row > 0) {
        shore_status status = paint_each_plan(painting, count_gaps, &gaps);
        return status == SHORE_OK && gaps.count > 0 ? refuse_gaps(gaps.first, gaps.count) : status;
    }

    /* Cells without elements have no extents; the column's length says which are there. */
    uint64_t first_missing = MAX(run.row, painting->view->column.rows);
    return first_missing < end ? refuse_gaps((shore_run){first_missing, end - first_missing}, 1) : SHORE_OK;
}

/* Sets *size to the bytes of the result or, for strings and bytes, of its offsets. */
static shore_status prepare(struct painting *painting, uint64_t *size)
{
    const shore_layout *layout = &painting->view->column.layout;
    size_t element_size = shore_datatype_size(layout->datatype);
    shore_cells *cells = painting->cells;

    *cells = (shore_cells){layout->datatype, layout->ndim, .rows = painting->run.rows, .data = cells->data,
                           .capacity = cells->capacity};
    for (uint32_t axis = 0; axis < layout->ndim; axis++)
        cells->shape[axis] = painting->box[axis].count;
    painting->per_row = cells_per_row(cells);

    shore_status status = painting->fill ? SHORE_OK : require_written(painting);
    if (status != SHORE_OK)
        return status;

    uint64_t row_size = painting->per_row * (element_size ? element_size : sizeof(uint64_t));
    if (__builtin_mul_overflow(painting->run.rows, row_size, size) || *size >= SHORE_ROW_LIMIT)
        return fail(SHORE_TOO_LARGE, "the size of %" PRIu64 " rows overflows", painting->run.rows);
    return SHORE_OK;
}

static shore_status paint(struct painting *painting)
{
    size_t element_size = shore_datatype_size(painting->view->column.layout.datatype);
    uint64_t size = 0;

    shore_status status = prepare(painting, &size);
    if (status != SHORE_OK)
        return status;
    if (element_size == 0)
        return paint_variable(painting);

    status = cells_reserve(painting->cells, size);
    return status == SHORE_OK ? paint_fixed(painting, element_size) : status;
}

shore_status read_cells(const shore_core *core, const shore_view *view, shore_run run, const shore_range *box,
                        const shore_element *fill, shore_cells *cells, uint64_t *bytes_read)
{
    SCOPED_ARENA arena = {0};
    struct painting painting = {store_of(core), &arena, view, .run = run, .box = box, .fill = fill, .cells = cells};
    void *own_buffer = cells->data;

    shore_status status = paint(&painting);
    *bytes_read += painting.bytes_read;
    if (status != SHORE_OK)
        cells_abandon(cells, own_buffer);
    return status;
}

shore_status read_description(const shore_view *view, const shore_range *box, const shore_element *fill,
                              shore_cells *cells)
{
    SCOPED_ARENA arena = {0};
    struct painting painting = {
        .arena = &arena, .view = view, .run = view->run, .box = box, .fill = fill, .cells = cells};
    uint64_t size = 0;

    shore_status status = prepare(&painting, &size);
    cells->size = shore_datatype_size(cells->datatype) ? size : 0;
    return status;
}
