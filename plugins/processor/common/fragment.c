/* A fragment's part of a step that combines rows. */
#include "fragment.h"

/* With `columns`, a daemon that the step does not suit would pass over it, and send its cells for a part. */
json_t *fragment_step(json_t *step, uint32_t fragment)
{
    json_auto_t *part = shore_json_copy(step);

    json_object_del(part, "columns");
    return json_object_set_new(part, "fragment", json_integer(fragment)) == 0 ? json_incref(part) : NULL;
}

shore_status fragment_errand(shore_task *task, json_t *step, const shore_source *input, uint32_t fragment,
                             shore_errand *errand)
{
    json_t *steps = shore_steps_after(input, json_pack("[o]", fragment_step(step, fragment)));

    *errand = (shore_errand){fragment, task->host->keep(task->arena, steps)};
    return errand->steps ? SHORE_OK : SHORE_NO_MEMORY;
}

shore_status fragment_read(const shore_host *host, json_t *step, const shore_source *input, uint32_t *fragment)
{
    json_t *given = json_object_get(step, "fragment");
    json_int_t number = json_integer_value(given);

    if (!input->spread || !json_is_integer(given) || number < 0 || number >= input->spread->fragments)
        return host->fail(SHORE_INVALID, "\"fragment\" must be the number of one in a partitioned object");
    *fragment = (uint32_t)number;
    return SHORE_OK;
}

shore_status fragment_find_rows(shore_task *task, json_t *step, const shore_source *input, const shore_row_set **rows)
{
    uint32_t fragment = 0;

    shore_status status = fragment_read(task->host, step, input, &fragment);
    return status == SHORE_OK ? task->core->rows_in_fragment(task, input, fragment, rows) : status;
}

shore_run fragment_next_run(const shore_row_set *rows, uint64_t skipped)
{
    shore_run run = {.rows = 1};

    rows->list(rows, skipped, 1, &run.row);
    for (uint64_t most = rows->count - skipped; run.rows < most;) {
        uint64_t middle = most - (most - run.rows) / 2;

        if (rows->before(rows, run.row + middle) == skipped + middle)
            run.rows = middle;
        else
            most = middle - 1;
    }
    return run;
}
