/* Opens what a step names beside its input. */
#include "operand.h"

#include "../arena.h"
#include "../error.h"
#include "../json_file.h"
#include "../process/transform.h"
#include "column.h"
#include "gather.h"

static shore_status check_operand(json_t *operand)
{
    const char *key;
    json_t *value;

    if (!json_accepts_string(operand) && !json_is_object(operand))
        return fail(SHORE_INVALID, "it must be a column's name, or an object with \"doid\", \"column\" or \"process\"");
    json_object_foreach(operand, key, value) {
        bool is_name = strcmp(key, "doid") == 0 || strcmp(key, "column") == 0;

        if (is_name && !json_accepts_string(value))
            return fail(SHORE_INVALID, "its \"%s\" must be a name", key);
        if (!is_name && strcmp(key, "process") != 0 && strcmp(key, "given") != 0)
            return fail(SHORE_INVALID, "it has no key \"%s\"", key);
    }
    return SHORE_OK;
}

/* The sender of an errand has put it as a draft. */
static shore_status open_given(shore_task *task, const shore_source **source)
{
    if (!json_object_get(task->dictionary, "spread") || !task->session)
        return fail(SHORE_INVALID, "nothing is given");
    return column_open(task, &(shore_name){"given", "given", .session = task->session}, NULL, source, NULL);
}

static shore_status run_steps(shore_task *task, json_t *list, const char *column, unsigned manner,
                              const shore_source **source)
{
    shore_steps steps = {arena_keep(task->arena, json_array()), arena_keep(task->arena, json_array())};

    if (!steps.transforming || !steps.storing)
        return SHORE_NO_MEMORY;

    shore_status status = task->core->sort_steps(task->core, list, column, manner, &steps);
    return status == SHORE_OK ? transform_operand(task, steps.transforming, source) : status;
}

/* Only the input's own object is read as of a snapshot, or as a draft. */
static shore_status open_named(shore_task *task, json_t *operand, const shore_source *input,
                               const shore_source **source)
{
    const shore_name *origin = &input->labels.origin;
    const char *doid = json_string_value(json_object_get(operand, "doid"));
    const char *column = json_string_value(json_is_string(operand) ? operand : json_object_get(operand, "column"));
    shore_name name = doid ? (shore_name){doid} : *origin;
    json_t *on_get = NULL;

    *source = input;
    if (!doid && !column)
        return transform_count_rereading();
    if (!origin->doid)
        return fail(SHORE_UNSUPPORTED, "the steps of a put, and those that a column records, read no other column");
    if (shore_is_inner(doid) || (doid && task->may_see && !task->may_see(task, doid)))
        return fail(SHORE_DENIED, "the client has no right to read %s", doid);

    name.column = column ? column : origin->column;
    shore_status status = column_open(task, &name, NULL, source, &on_get);
    if (status == SHORE_OK && on_get && task->runs_on_get)
        status = run_steps(task, on_get, name.column, SHORE_STEPS_LENIENT, source);
    return status == SHORE_OK || !doid ? status : fail(status, "%s: %s", doid, error_message());
}

shore_status operand_open(shore_task *task, json_t *operand, const shore_source *input, const shore_source **source)
{
    json_t *steps = json_object_get(operand, "process");

    shore_status status = check_operand(operand);
    if (status == SHORE_OK)
        status =
            json_object_get(operand, "given") ? open_given(task, source) : open_named(task, operand, input, source);
    if (status != SHORE_OK || !steps)
        return status;

    /* Rows that are made of the input's are wanted where those lie. */
    bool is_input = *source == input;
    status = run_steps(task, steps, NULL, SHORE_STEPS_STRICT, source);
    return status == SHORE_OK && !is_input ? gather_source(task, source) : status;
}
