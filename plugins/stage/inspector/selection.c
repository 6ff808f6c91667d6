/* Adds to a query's answer the rows that meet its `where`, and a column's statistics. */
#include "selection.h"

#include <sys/param.h>

#include <shore/builtin/services.h>

/* As JSON, a range takes some 200 bytes of memory. */
enum {
    MOST_RANGES = 1 << 20,
    LISTED_ROWS = 1024
};

struct listing {
    shore_task *task;
    json_t *ranges;
    shore_run open; /* which later rows may continue */
};

static shore_status end_range(struct listing *listing)
{
    if (listing->open.rows == 0)
        return SHORE_OK;
    if (json_array_size(listing->ranges) == MOST_RANGES)
        return listing->task->host->fail(
            SHORE_TOO_LARGE,
            "the rows lie in more than %d ranges; \"ranges\": false gives only their count, "
            "and a get with \"row_numbers\" gives them all",
            MOST_RANGES);

    json_t *pair = shore_shape_to_json((uint64_t[]){listing->open.row, listing->open.rows}, 2);
    return json_array_append_new(listing->ranges, pair) == 0 ? SHORE_OK : shore_out_of_memory(listing->task);
}

/* Makes a long range longer in ever larger strides, and returns by how much. `done` rows lie up to its end. */
static uint64_t stride_on(const shore_row_set *chosen, shore_run *range, uint64_t done)
{
    uint64_t added = 0;

    while (range->rows >= LISTED_ROWS &&
           chosen->before(chosen, range->row + 2 * range->rows) == done + added + range->rows) {
        added += range->rows;
        range->rows *= 2;
    }
    return added;
}

static shore_status add_ranges(shore_task *task, const shore_row_set *chosen)
{
    struct listing listing = {task, json_array()};
    uint64_t rows[LISTED_ROWS];

    shore_status status = shore_answer(task, "ranges", listing.ranges);
    for (uint64_t done = 0; status == SHORE_OK && done < chosen->count;
         done += stride_on(chosen, &listing.open, done)) {
        uint64_t count = MIN(chosen->count - done, LISTED_ROWS);

        chosen->list(chosen, done, count, rows);
        for (uint64_t i = 0; status == SHORE_OK && i < count; i++, listing.open.rows++) {
            if (rows[i] != listing.open.row + listing.open.rows) {
                status = end_range(&listing);
                listing.open = (shore_run){rows[i]};
            }
        }
        done += count;
    }
    if (status == SHORE_OK)
        status = end_range(&listing);
    if (status != SHORE_OK)
        json_object_del(task->reply, "ranges");
    return status;
}

static shore_status add_statistics(shore_task *task, const shore_view *view, const shore_row_set *chosen)
{
    shore_worker worker;

    shore_status status = task->core->find_processor(task->core, "statistics", &worker);
    if (status == SHORE_OK && !worker.processor->describe)
        return task->host->fail(SHORE_BAD_CONFIG, "the processor \"statistics\" describes no column");
    return status == SHORE_OK ? worker.processor->describe(worker.instance, task, view, chosen) : status;
}

/* A query of no rows would say nothing, so that stands for all, as in a shore_ref that has only names. */
static shore_run rows_asked(const shore_task *task)
{
    shore_run run = task->request->run;
    uint64_t length = (uint64_t)json_integer_value(json_object_get(task->reply, "rows"));

    run.row = run.row == SHORE_APPEND ? 0 : MIN(run.row, length);
    run.rows = MIN(run.rows ? run.rows : SHORE_ALL_ROWS, length - run.row);
    return run;
}

shore_status selection_describe(shore_task *task, void *unused)
{
    const shore_core *core = task->core;
    shore_name name = task->request->name;
    bool with_statistics = shore_flag(task, "statistics");
    shore_run run = rows_asked(task);
    SHORE_ROW_SET *chosen = NULL;
    shore_view view;

    (void)unused;
    name.column = with_statistics ? name.column : NULL;
    shore_status status =
        with_statistics ? core->catalog->find(core->catalog_instance, task->arena, &name, run, &view) : SHORE_OK;
    if (status == SHORE_OK && shore_text(task, "where"))
        status = shore_choose_rows(task, &name, run, &view, &chosen);
    if (status == SHORE_OK && chosen)
        status = shore_tally(task, "count", chosen->count);
    if (status == SHORE_OK && chosen && !json_is_false(json_object_get(task->dictionary, "ranges")))
        status = add_ranges(task, chosen);
    return status == SHORE_OK && with_statistics ? add_statistics(task, &view, chosen) : status;
}
