/* A result that has the rows of a partitioned object, and becomes a column of it. */
#include "row_by_row.h"

#include <sys/param.h>

#include <shore/builtin/spread.h>

const char *row_by_row_target(const shore_task *task)
{
    return json_string_value(json_object_get(json_object_get(task->dictionary, "spread"), "to"));
}

bool row_by_row_suits(const shore_source *subject, const shore_source *result)
{
    const shore_labels *labels = &result->labels;
    bool suits =
        result->spread && result->rows == subject->rows && labels->axes[0].pick == subject->labels.axes[0].pick;

    for (uint32_t axis = 1; axis <= result->layout.ndim; axis++) {
        int earlier = shore_axis_named(subject, labels->axes[axis].name);
        suits &= earlier < 0 || shore_axis_length(subject, (uint32_t)earlier) == shore_axis_length(result, axis);
    }
    for (size_t i = 0; i < labels->coordinate_count; i++)
        suits &= labels->coordinates[i].source == shore_coordinate_named(subject, labels->coordinates[i].name);
    return suits;
}

static shore_status add_run(shore_task *task, struct own_rows *own, shore_run run)
{
    shore_run *last = own->count > 0 ? &own->runs[own->count - 1] : NULL;

    own->length = MAX(own->length, run.row + run.rows);
    if (last && last->row + last->rows == run.row) {
        last->rows += run.rows;
        return SHORE_OK;
    }

    own->runs = task->host->grow(task->arena, own->runs, own->count, sizeof run);
    if (!own->runs)
        return SHORE_NO_MEMORY;
    own->runs[own->count++] = run;
    return SHORE_OK;
}

shore_status row_by_row_narrow(shore_task *task, const shore_source **result, struct own_rows *own)
{
    json_t *fragment = json_object_get(json_object_get(task->dictionary, "spread"), "rows_of");
    const shore_source *all = *result;
    const shore_row_set *rows = NULL;

    *own = (struct own_rows){.length = fragment ? 0 : all->rows};
    if (!fragment)
        return SHORE_OK;

    shore_status status = task->core->rows_in_fragment(task, all, (uint32_t)json_integer_value(fragment), &rows);
    for (uint64_t done = 0, row; status == SHORE_OK && done < rows->count;) {
        shore_chunk chunk = {0};

        rows->list(rows, done, 1, &row);
        status = all->spread->locate(all->spread, row, &chunk);
        if (status == SHORE_OK && chunk.fragment == SHORE_NO_FRAGMENT)
            return task->host->fail(SHORE_UNWRITTEN, "row %llu has no key yet", (unsigned long long)row);

        chunk.rows = MIN(chunk.rows, all->rows - row);
        done += chunk.rows;
        if (status == SHORE_OK)
            status = add_run(task, own, (shore_run){chunk.local, chunk.rows});
    }
    return status == SHORE_OK ? task->core->pick(task, 0, (shore_pick){.set = rows}, result) : status;
}
