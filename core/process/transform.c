/* Nests the steps that transform cells. */
#include "transform.h"

#include <shore/builtin/services.h>
#include <shore/builtin/spread.h>

#include "../arena.h"
#include "../error.h"
#include "../source/labels.h"

enum {
    DEEPEST = 8,
    MOST_REREADINGS = 10 /* each may double the work */
};

/* Of the operands in the list of steps that this thread is nesting. */
static _Thread_local unsigned depth;
static _Thread_local unsigned rereadings;

/* A fragment's daemon makes the same source from these. */
static shore_status record_step(shore_task *task, json_t *step, const shore_source *input, const shore_source **output)
{
    shore_source *recorded = labels_renew(task, *output);

    if (!recorded || !(recorded->steps = arena_keep(task->arena, shore_steps_after(input, json_pack("[O]", step)))))
        return SHORE_NO_MEMORY;
    *output = recorded;
    return SHORE_OK;
}

shore_status transform_source(shore_task *task, json_t *steps, const shore_source **source)
{
    size_t index;
    json_t *step;

    if (depth == 0)
        rereadings = 0;
    json_array_foreach(steps, index, step) {
        const char *op = json_string_value(json_object_get(step, "op"));
        const shore_source *output = NULL;
        shore_worker worker;

        shore_status status = task->core->find_processor(task->core, op, &worker);
        if (status == SHORE_OK)
            status = worker.processor->derive(worker.instance, task, step, *source, &output);
        if (status == SHORE_OK && output->spread)
            status = record_step(task, step, *source, &output);
        if (status == SHORE_OK)
            *source = output;
        else if (status != SHORE_MISMATCH || !json_object_get(step, "columns"))
            return fail(status, "the step \"%s\": %s", op, error_message());
    }
    return SHORE_OK;
}

shore_status transform_operand(shore_task *task, json_t *steps, const shore_source **source)
{
    if (depth == DEEPEST)
        return fail(SHORE_TOO_LARGE, "operands nest more than %d deep", DEEPEST);

    depth++;
    shore_status status = transform_source(task, steps, source);
    depth--;
    return status;
}

shore_status transform_count_rereading(void)
{
    if (++rereadings > MOST_REREADINGS)
        return fail(SHORE_TOO_LARGE, "more than %d operands read a step's input again", MOST_REREADINGS);
    return SHORE_OK;
}
