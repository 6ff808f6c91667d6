/* Reads cells from a view: plans the get, finds room for its result, and has that painted. */
#include "read.h"

#include <inttypes.h>
#include <sys/param.h>

#include "../arena.h"
#include "../cells.h"
#include "box.h"
#include "paint.h"

struct gaps {
    const shore_row_set *chosen; /* if not NULL, only gaps with one of its rows count */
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

        if (gaps->chosen &&
            gaps->chosen->before(gaps->chosen, gap.row + gap.rows) == gaps->chosen->before(gaps->chosen, gap.row))
            continue;
        if (gaps->count == 0)
            gaps->first.row = gap.row;
        gaps->count += gaps->count == 0 || gap.row != gaps->end;
        gaps->end = gap.row + gap.rows;
        if (gaps->count == 1)
            gaps->first.rows += gap.rows;
    }
    return SHORE_OK;
}

static shore_status require_written(struct painting *painting, const shore_row_set *chosen)
{
    shore_run run = range_span(painting->region[0]);
    uint64_t end = run.row + run.rows;
    struct gaps gaps = {chosen};

    if (painting->per_row > 0) {
        shore_status status = paint_each_plan(painting, count_gaps, &gaps);
        return status == SHORE_OK && gaps.count > 0 ? refuse_gaps(gaps.first, gaps.count) : status;
    }

    /* Cells without elements have no extents; the column's length says which are there. */
    uint64_t first_missing = MAX(run.row, painting->view->column.rows);
    return first_missing < end ? refuse_gaps((shore_run){first_missing, end - first_missing}, 1) : SHORE_OK;
}

shore_status read_describe(const shore_layout *layout, const shore_range *region, shore_cells *cells)
{
    size_t element_size = shore_datatype_size(layout->datatype);
    uint64_t size;

    *cells = (shore_cells){layout->datatype, layout->ndim, .rows = region[0].count, .data = cells->data,
                           .capacity = cells->capacity};
    for (uint32_t axis = 0; axis < layout->ndim; axis++)
        cells->shape[axis] = region[1 + axis].count;

    uint64_t row_size = cells_per_row(cells) * (element_size ? element_size : sizeof(uint64_t));
    if (__builtin_mul_overflow(cells->rows, row_size, &size) || size >= SHORE_ROW_LIMIT)
        return fail(SHORE_TOO_LARGE, "the size of %" PRIu64 " rows overflows", cells->rows);
    cells->size = element_size ? size : 0;
    return SHORE_OK;
}

static void begin(struct painting *painting, const shore_range *region)
{
    uint32_t ndim = painting->view->column.layout.ndim;

    region_make(region[0], region + 1, ndim, painting->region);
    painting->per_row = shore_box_elements(region + 1, ndim);
}

static shore_status paint(struct painting *painting)
{
    const shore_layout *layout = &painting->view->column.layout;
    size_t element_size = shore_datatype_size(layout->datatype);
    shore_cells *cells = painting->cells;

    /* Rows that were never written are the better reason why there are too many. */
    shore_status described = read_describe(layout, painting->region, cells);
    shore_status status = painting->fill ? SHORE_OK : require_written(painting, NULL);
    if (status != SHORE_OK || described != SHORE_OK)
        return status != SHORE_OK ? status : described;
    if (element_size == 0)
        return paint_variable(painting);

    status = cells_reserve(cells, cells->size);
    return status == SHORE_OK ? paint_fixed(painting, element_size) : status;
}

shore_status read_region(const struct store *store, const shore_view *view, const shore_range *region,
                         const shore_element *fill, shore_cells *cells, uint64_t *bytes_read)
{
    AUTO_ARENA arena = {0};
    struct painting painting = {store, &arena, view, .fill = fill, .cells = cells};
    void *own_buffer = cells->data;

    cells->offsets = NULL;
    begin(&painting, region);
    shore_status status = paint(&painting);
    *bytes_read += painting.bytes_read;
    if (status != SHORE_OK)
        cells_abandon(cells, own_buffer);
    return status;
}

shore_status read_cells(const shore_core *core, const shore_view *view, shore_run run, const shore_range *box,
                        const shore_element *fill, shore_cells *cells, uint64_t *bytes_read)
{
    shore_range region[SHORE_COLUMN_AXES];

    region_make(shore_range_of(run), box, view->column.layout.ndim, region);
    return read_region(store_of(core), view, region, fill, cells, bytes_read);
}

shore_status read_require_written(const shore_view *view, const shore_range *region, const shore_row_set *chosen)
{
    AUTO_ARENA arena = {0};
    struct painting painting = {.arena = &arena, .view = view};

    begin(&painting, region);
    return require_written(&painting, chosen);
}
