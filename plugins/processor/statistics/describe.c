/* Answers a query for a column's statistics. A block that shows whole counts by its characteristics. All else is read:
 * blocks that are partly overwritten, extents that have none, and those that had other marks of missing values. */
#include "describe.h"

#include <inttypes.h>
#include <math.h>

#include "census.h"

/* Each read looks through the placements of its window. */
enum {
    WINDOW_PLACEMENTS = 256
};

struct survey {
    shore_task *task;
    struct census census;
    shore_range cell[SHORE_MAX_DIMS];
    _Atomic uint64_t bytes_read;
    uint64_t next_row; /* the incomplete rows before this one have been counted */
};

shore_status require_numbers(const shore_host *host, const shore_layout *layout)
{
    if (shore_datatype_size(layout->datatype) > 0)
        return SHORE_OK;
    return host->fail(SHORE_MISMATCH, "statistics are of numbers or bools, but the cells are %s",
                      shore_name_layout(layout).text);
}

static shore_status add_cells(void *context, const shore_view *view, const shore_range *box, const shore_cells *cells)
{
    (void)view;
    census_add(&((struct survey *)context)->census, cells->data, cells->rows * shore_box_elements(box, cells->ndim));
    return SHORE_OK;
}

static shore_status scan(struct survey *survey, shore_excerpt excerpt, shore_cells_visitor *visit)
{
    const shore_core *core = survey->task->core;

    excerpt.bytes_read = &survey->bytes_read;
    return excerpt.rows.count > 0 ? core->scan(core, &excerpt, visit, survey) : SHORE_OK;
}

static bool has_same_marks(const struct summary *summary, const struct census *census)
{
    return summary->mark_count == census->mark_count &&
           memcmp(summary->marks, census->marks, census->mark_count * sizeof(uint64_t)) == 0;
}

static shore_status add_piece(struct survey *survey, const shore_view *window, const shore_piece *piece)
{
    const shore_placement *placement = piece->placement;
    const shore_range *box = placement->extent->box;
    uint64_t first = placement->skip + piece->run.row - placement->row;
    uint64_t end = first + piece->run.rows;
    shore_run known = {end};
    struct summary summary;

    bool usable = summary_read(placement->extent, &summary) && has_same_marks(&summary, &survey->census);
    for (size_t block = usable ? summary_block_at(&summary, first) : 0;
         usable && block <= summary_block_at(&summary, end - 1); block++) {
        shore_run rows = summary_rows(&summary, block);

        if (rows.row >= first && rows.row + rows.rows <= end) {
            census_merge(&survey->census, &summary.blocks[block], summary_present(&summary, block));
            known = (shore_run){MIN(known.row, rows.row), known.rows + rows.rows};
        }
    }

    uint64_t head = known.row - first;
    uint64_t rest = head + known.rows;
    shore_status status = scan(survey, (shore_excerpt){window, {piece->run.row, head, 1}, box}, add_cells);
    if (status != SHORE_OK)
        return status;
    return scan(survey, (shore_excerpt){window, {piece->run.row + rest, piece->run.rows - rest, 1}, box}, add_cells);
}

/* Two fills that differ in their first byte. */
static shore_element fill_of(shore_datatype datatype, bool second)
{
    static const char bytes[2][2 * sizeof(double)] = {{0}, {1}};

    return (shore_element){bytes[second], shore_datatype_size(datatype)};
}

/* An element is written if it reads the same under both fills. */
static shore_status add_incomplete(void *context, const shore_view *view, const shore_range *box,
                                   const shore_cells *cells)
{
    struct survey *survey = context;
    const shore_core *core = survey->task->core;
    shore_element fill = fill_of(cells->datatype, true);
    const char *first = cells->data;
    shore_cells again = {0};
    uint64_t bytes_read = 0;
    size_t kept = 0;

    shore_status status = core->read(core, view, view->run, box, &fill, &again, &bytes_read);
    SHORE_AUTO_FREE char *second = again.data;
    survey->bytes_read += bytes_read;
    if (status != SHORE_OK)
        return status;

    for (size_t at = 0; at < cells->size; at += fill.size) {
        if (first[at] == second[at])
            memcpy(second + kept++ * fill.size, first + at, fill.size);
    }
    census_add(&survey->census, second, kept);
    return SHORE_OK;
}

static shore_status add_written(void *context, const shore_view *view, shore_run run, const shore_range *box,
                                const shore_range *positions)
{
    struct survey *survey = context;
    const shore_layout *layout = &view->column.layout;
    shore_element fill = fill_of(layout->datatype, false);
    uint64_t first = MAX(run.row, survey->next_row);

    (void)positions;
    survey->next_row = MAX(first, run.row + run.rows);
    shore_range rows = {first, survey->next_row - first, 1};
    if (shore_same_box(box, survey->cell, layout->ndim))
        return scan(survey, (shore_excerpt){view, rows, box}, add_cells);
    return scan(survey, (shore_excerpt){view, rows, survey->cell, .fill = &fill}, add_incomplete);
}

static shore_status add_window(void *context, const shore_view *window)
{
    struct survey *survey = context;
    const shore_core *core = survey->task->core;
    SHORE_SCRATCH(scratch, survey->task);
    shore_plan plan;

    shore_status status = core->plan(&scratch.arena, window, window->run, survey->cell, &plan);
    if (status == SHORE_OK && plan.layered)
        return core->each_written(window, survey->cell, add_written, survey);
    for (size_t i = 0; status == SHORE_OK && i < plan.piece_count; i++)
        status = add_piece(survey, window, &plan.pieces[i]);
    return status;
}

/* As docs/api.md writes values. */
static json_t *value_to_json(enum kind kind, number value)
{
    if (kind == KIND_UNSIGNED && value.whole < 0)
        return json_sprintf("%" PRIu64, value.natural);
    if (kind != KIND_REAL)
        return json_integer(value.whole);
    if (isinf(value.real))
        return json_string(value.real < 0 ? "-Infinity" : "Infinity");
    return isnan(value.real) ? json_string("NaN") : json_real(value.real);
}

static json_t *census_to_json(const struct census *census)
{
    const struct characteristics *of = &census->of;
    json_auto_t *answer = json_pack("{s:I, s:I, s:n, s:n, s:n, s:n}", "count", (json_int_t)census->count, "missing",
                                    (json_int_t)of->missing, "min", "max", "mean", "std");

    if (census->count == 0)
        return json_incref(answer);
    json_t *values =
        json_pack("{s:o, s:o, s:o, s:o}", "min", value_to_json(census->kind, of->low), "max",
                  value_to_json(census->kind, of->high), "mean", value_to_json(KIND_REAL, (number){.real = of->mean}),
                  "std", value_to_json(KIND_REAL, (number){.real = sqrt(of->squares / (double)census->count)}));
    return json_object_update_new(answer, values) == 0 ? json_incref(answer) : NULL;
}

/* The owner of a partitioned object has the attributes, and its fragments have the cells. */
static shore_status find_marks(shore_task *task, const shore_view *view, const void **marks, size_t *count)
{
    const shore_core *core = task->core;
    json_t *given = json_object_get(task->dictionary, "for_fragments");
    shore_writing column = {task->arena, .column = given ? 0 : view->column.id, .attributes = given};

    shore_status status = core->find_marks(core, &column, view->column.layout.datatype, marks, count);
    if (status != SHORE_OK || given || !json_object_get(task->dictionary, "fragment"))
        return status;

    json_t *attributes = json_object();
    status = shore_answer(task, "for_fragments", attributes);
    return status == SHORE_OK ? core->describe_missing(core, &column, attributes) : status;
}

shore_status describe_view(void *instance, shore_task *task, const shore_view *view, const shore_row_set *chosen)
{
    const shore_core *core = task->core;
    const shore_layout *layout = &view->column.layout;
    const void *marks = NULL;
    size_t mark_count = 0;

    shore_status status = require_numbers(instance, layout);
    if (status == SHORE_OK)
        status = find_marks(task, view, &marks, &mark_count);
    if (status != SHORE_OK)
        return status;
    if (mark_count > MOST_MARKS)
        return task->host->fail(SHORE_TOO_LARGE,
                                "the column names more than %d missing values; the step reduce takes any number",
                                MOST_MARKS);

    struct survey survey = {task, census_new(layout->datatype, marks, mark_count)};
    shore_whole_box(layout, survey.cell);
    if (chosen)
        status = scan(&survey, (shore_excerpt){view, shore_range_of(view->run), survey.cell, chosen, .complete = true},
                      add_cells);
    else if (shore_box_elements(survey.cell, layout->ndim) > 0)
        status = core->each_window(view, view->run, WINDOW_PLACEMENTS, add_window, &survey);
    if (status == SHORE_OK)
        status = shore_tally(task, "bytes_read", survey.bytes_read);
    return status == SHORE_OK ? shore_answer(task, "statistics", census_to_json(&survey.census)) : status;
}
