/* Checks lists of steps, and picks those that are for a column. */
#include "steps.h"

#include <fnmatch.h>

#include "../error.h"
#include "../json_file.h"
#include "../options.h"

enum {
    MOST_STEPS = 64
};

static bool compresses(json_t *step)
{
    return options_say(step, "op", "compress");
}

static bool is_off(json_t *step)
{
    return json_is_true(json_object_get(step, "off"));
}

const char *step_processor(json_t *step)
{
    return json_string_value(json_object_get(step, compresses(step) ? "codec" : "op"));
}

static bool is_listed(const char *const *keys, const char *key)
{
    while (keys && *keys && strcmp(*keys, key) != 0)
        keys++;
    return keys && *keys;
}

static shore_status check_keys(json_t *step, const shore_processor *processor)
{
    static const char *const shared[] = {"op", "columns", "exact", "off", NULL};
    json_t *columns = json_object_get(step, "columns");
    const char *key;
    json_t *value;

    if (columns && !json_accepts_string(columns) && !json_accepts_strings(columns))
        return fail(SHORE_INVALID, "\"columns\" must be a pattern such as \"*DATA\", or a list of them");
    json_object_foreach(step, key, value) {
        if ((strcmp(key, "exact") == 0 || strcmp(key, "off") == 0) && !json_is_boolean(value))
            return fail(SHORE_INVALID, "\"%s\" must be true or false", key);
        if (processor && !is_listed(shared, key) && !is_listed(processor->keys, key) &&
            (!compresses(step) || strcmp(key, "codec") != 0))
            return fail(SHORE_INVALID, "it has no key \"%s\"", key);
    }
    return SHORE_OK;
}

/* worker->processor is NULL for a compression that is off. */
static shore_status check_step(struct processors *processors, json_t *step, shore_worker *worker)
{
    *worker = (shore_worker){0};
    if (!json_accepts_string(json_object_get(step, "op")))
        return fail(SHORE_INVALID, "it must be an object with an \"op\", such as {\"op\": \"index\"}");
    if (compresses(step) && is_off(step))
        return check_keys(step, NULL);
    if (!step_processor(step))
        return fail(SHORE_INVALID, "it needs a \"codec\", such as \"zstd\"");

    shore_status status = processors_find(processors, step_processor(step), worker);
    if (status == SHORE_UNSUPPORTED && compresses(step))
        return fail(status, "%s; SHORE's own codecs are zstd, lz4, bits, zfp and isabela", error_message());
    if (status != SHORE_OK)
        return status;

    const shore_processor *processor = worker->processor;
    if (compresses(step) && !processor->encode)
        return fail(SHORE_INVALID, "\"%s\" is no codec", step_processor(step));
    if (!compresses(step) && processor->encode)
        return fail(SHORE_INVALID, "\"%s\" is a codec, for {\"op\": \"compress\", \"codec\": ...}",
                    step_processor(step));
    if (!processor->check && !processor->derive && !processor->encode)
        return fail(SHORE_INVALID, "\"%s\" is no step", step_processor(step));
    return check_keys(step, processor);
}

/* Before there are cells, only what would suit none is refused. */
static shore_status check_values(json_t *step, const shore_worker *worker)
{
    if (!worker->processor || !worker->processor->check || is_off(step))
        return SHORE_OK;

    shore_status status =
        worker->processor->check(worker->instance, step, &(shore_layout){SHORE_FLOAT64}, &(shore_arrangement){0});
    return status == SHORE_MISMATCH ? SHORE_OK : status;
}

static bool matches(json_t *patterns, const char *column)
{
    bool found = json_is_string(patterns) && fnmatch(json_string_value(patterns), column, 0) == 0;

    for (size_t i = 0; !found && i < json_array_size(patterns); i++)
        found = matches(json_array_get(patterns, i), column);
    return found;
}

static shore_status add_step(json_t *step, const shore_processor *processor, unsigned manner, const shore_steps *steps)
{
    bool transforms = processor && processor->derive;

    if (transforms && (manner & SHORE_STEPS_VERBATIM || is_off(step)))
        return SHORE_OK;

    json_auto_t *own = shore_json_copy(step);
    int failed = !own;
    if (manner & SHORE_STEPS_LENIENT)
        failed |= json_object_set_new(own, "columns", json_string("*"));
    if (manner & SHORE_STEPS_VERBATIM && processor && processor->lossy)
        failed |= json_object_set(own, "exact", json_true());
    return failed || json_array_append(transforms ? steps->transforming : steps->storing, own) ? fail_memory()
                                                                                               : SHORE_OK;
}

shore_status steps_sort(struct processors *processors, json_t *given, const char *column, unsigned manner,
                        const shore_steps *steps)
{
    size_t index;
    json_t *step;

    if (given && !json_is_array(given))
        return fail(SHORE_INVALID, "it must be a list of steps, such as [{\"op\": \"compress\", \"codec\": \"zstd\"}]");
    if (json_array_size(given) > MOST_STEPS)
        return fail(SHORE_TOO_LARGE, "a list has at most %d steps", MOST_STEPS);

    json_array_foreach(given, index, step) {
        json_t *columns = json_object_get(step, "columns");
        shore_worker worker;

        shore_status status = check_step(processors, step, &worker);
        if (status == SHORE_OK && !steps)
            status = check_values(step, &worker);
        if (status == SHORE_OK && steps && (!columns || !column || matches(columns, column)))
            status = add_step(step, worker.processor, manner, steps);
        if (status != SHORE_OK)
            return fail(status, "step %zu: %s", index + 1, error_message());
    }
    return SHORE_OK;
}

shore_status steps_check(struct processors *processors, json_t *given)
{
    return steps_sort(processors, given, NULL, SHORE_STEPS_STRICT, NULL);
}

static const char *steps_of_largest(const shore_view *view)
{
    const shore_extent *largest = NULL;

    for (size_t i = 0; i < view->count; i++) {
        const shore_extent *extent = view->placements[i].extent;
        if (extent->steps && (!largest || extent->raw_size > largest->raw_size))
            largest = extent;
    }
    return largest ? largest->steps : NULL;
}

/* A view has no name, so a step for only some columns is inherited from the extents that it has made. */
shore_status steps_inherit(struct processors *processors, const shore_view *view, json_t *storing)
{
    const char *texts[] = {view->column.on_put, steps_of_largest(view)};
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < SHORE_COUNT(texts); i++) {
        json_auto_t *steps = texts[i] ? json_loads(texts[i], JSON_ALLOW_NUL, NULL) : NULL;

        status = texts[i] && !steps ? fail_memory()
                                    : steps_sort(processors, steps, "", SHORE_STEPS_LENIENT | SHORE_STEPS_VERBATIM,
                                                 &(shore_steps){NULL, storing});
    }
    return status;
}
