/* Reads cells from a view: plans the get, finds room for its result, and has that painted. */
#include "read.h"

#include <inttypes.h>
#include <sys/param.h>

#include "../arena.h"
#include "../cells.h"
#include "paint.h"
#include "plan.h"

static shore_status refuse_gaps(const shore_run *gaps, size_t count)
{
    char others[64] = "";

    if (count > 1)
        snprintf(others, sizeof others, " (and %zu more runs of rows)", count - 1);
    return fail(SHORE_UNWRITTEN, "%s%s never written, or not in all of the cell; `fill` reads them as a value",
                shore_name_rows(gaps[0]).text, others);
}

shore_status paint_end_piece(struct painting *painting, const shore_piece *piece, struct reader *reader,
                             shore_status status)
{
    const shore_placement *placement = piece->placement;

    painting->bytes_read += reader->bytes_read;
    reader_close(reader);
    if (status == SHORE_OK)
        return SHORE_OK;

    shore_run failed = reader_failed_rows(reader);
    uint64_t first = MAX(failed.row, placement->skip) - placement->skip;
    uint64_t end = MAX(failed.row + failed.rows, placement->skip) - placement->skip;
    shore_run rows = {placement->row + first, MIN(end, placement->rows) - first};
    if (first >= MIN(end, placement->rows))
        rows = piece->run;
    return fail(status, "%s %s: %s", shore_name_rows(rows).text, status == SHORE_DAMAGED ? "damaged" : "unreadable",
                error_message());
}

static shore_status plan_get(struct painting *painting, const shore_view *view)
{
    shore_run run = painting->run;
    uint64_t end = run.row + run.rows;

    if (painting->per_row > 0 && run.rows > 0) {
        shore_status status = plan_pieces(painting->arena, view, run, painting->box, &painting->plan);
        if (status != SHORE_OK || painting->plan.gap_count == 0 || painting->fill)
            return status;
        return refuse_gaps(painting->plan.gaps, painting->plan.gap_count);
    }

    /* Cells without elements have no extents; the column's length says which are there. */
    uint64_t first_missing = MAX(run.row, view->column.rows);
    if (first_missing < end && !painting->fill)
        return refuse_gaps(&(shore_run){first_missing, end - first_missing}, 1);
    return SHORE_OK;
}

/* Sets *size to the bytes of the result or, for strings and bytes, of its offsets. */
static shore_status prepare(struct painting *painting, const shore_view *view, uint64_t *size)
{
    const shore_layout *layout = &view->column.layout;
    size_t element_size = shore_datatype_size(layout->datatype);
    shore_cells *cells = painting->cells;

    *cells = (shore_cells){layout->datatype, layout->ndim, .rows = painting->run.rows, .data = cells->data,
                           .capacity = cells->capacity};
    for (uint32_t axis = 0; axis < layout->ndim; axis++)
        cells->shape[axis] = painting->box[axis].count;
    painting->per_row = cells_per_row(cells);

    shore_status status = plan_get(painting, view);
    if (status != SHORE_OK)
        return status;

    uint64_t row_size = painting->per_row * (element_size ? element_size : sizeof(uint64_t));
    if (__builtin_mul_overflow(painting->run.rows, row_size, size) || *size >= SHORE_ROW_LIMIT)
        return fail(SHORE_TOO_LARGE, "the size of %" PRIu64 " rows overflows", painting->run.rows);
    return SHORE_OK;
}

static shore_status paint(struct painting *painting, const shore_view *view)
{
    size_t element_size = shore_datatype_size(view->column.layout.datatype);
    uint64_t size = 0;

    shore_status status = prepare(painting, view, &size);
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
    struct painting painting = {store_of(core), &arena, .run = run, .box = box, .fill = fill, .cells = cells};
    void *own_buffer = cells->data;

    shore_status status = paint(&painting, view);
    *bytes_read += painting.bytes_read;
    if (status != SHORE_OK) {
        if (!own_buffer)
            free(cells->data);
        free(cells->offsets);
        cells->data = own_buffer;
        cells->offsets = NULL;
    }
    return status;
}

shore_status read_description(const shore_view *view, const shore_range *box, const shore_element *fill,
                              shore_cells *cells)
{
    SCOPED_ARENA arena = {0};
    struct painting painting = {.arena = &arena, .run = view->run, .box = box, .fill = fill, .cells = cells};
    uint64_t size = 0;

    shore_status status = prepare(&painting, view, &size);
    cells->size = shore_datatype_size(cells->datatype) ? size : 0;
    return status;
}
