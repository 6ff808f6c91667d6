/* Reads a task's dictionary from a request. */
#include "dictionary.h"

#include "../error.h"

enum {
    DEEPEST_TEXT = 256, /* which bounds the stack that parsing takes */
    SCOPE_DIGITS = 16   /* of a key, which tell it from others */
};

shore_status dictionary_parse(struct exchange *exchange, json_t **text)
{
    struct text_measure measure = letter_measure_text(&exchange->request);

    if (measure.depth > DEEPEST_TEXT)
        return fail(SHORE_TOO_LARGE, "a daemon takes JSON that is nested at most %d deep", DEEPEST_TEXT);
    shore_status status = exchange_charge(exchange, measure.cost);
    return status == SHORE_OK ? letter_read_text(&exchange->request, text) : status;
}

static shore_status check_arguments(json_t *dictionary)
{
    static const char *const numbers[] = {"row", "rows", "to_row"};
    json_t *operation = json_object_get(dictionary, "operation");

    if (!json_is_string(operation))
        return fail(SHORE_INVALID, "a task needs an \"operation\"");
    if (dictionary_is(dictionary, "maintain") || dictionary_is(dictionary, "recover"))
        return fail(SHORE_DENIED, "only the daemon itself can %s the store", json_string_value(operation));

    for (size_t i = 0; i < SHORE_COUNT(numbers); i++) {
        json_t *number = json_object_get(dictionary, numbers[i]);
        if (number && (!json_is_integer(number) || json_integer_value(number) < 0))
            return fail(SHORE_INVALID, "\"%s\" must be a whole number, not below 0", numbers[i]);
    }
    return SHORE_OK;
}

static shore_status read_runs(struct job *job, json_t *list)
{
    uint64_t first = (uint64_t)json_integer_value(json_object_get(job->dictionary, "row"));
    uint64_t left = (uint64_t)json_integer_value(json_object_get(job->dictionary, "rows"));
    size_t count = json_array_size(list);
    bool valid = job->cells && count > 0 && count <= WIRE_MOST_RUNS && first <= SHORE_ROW_LIMIT;

    shore_run *runs = calloc(valid ? count : 1, sizeof *runs);
    if (!runs)
        return fail_memory();
    job->runs = runs;
    job->run_count = count;

    for (shore_run *run = runs; valid && run < runs + count; left -= run++->rows) {
        valid = wire_read_pair(json_array_get(list, (size_t)(run - runs)), &run->row, &run->rows) && run->rows > 0 &&
                run->rows <= left && first + run->row + run->rows <= SHORE_ROW_LIMIT;
    }
    if (valid && left == 0)
        return SHORE_OK;
    return fail(SHORE_INVALID, "\"runs\" must be at most %d pairs [row, rows] that add up to the rows of the cells",
                WIRE_MOST_RUNS);
}

static shore_status read_cells(struct exchange *exchange)
{
    struct job *job = &exchange->job;
    json_t *size = json_object_get(exchange->request.header, "size");
    json_auto_t *runs = json_incref(json_object_get(job->dictionary, "runs"));
    bool put = dictionary_is(job->dictionary, "put");
    uint64_t bytes = 0;

    if (!put && (size || runs || json_object_get(exchange->request.header, "piece")))
        return fail(SHORE_INVALID, "only a put comes with cells");
    if (size && !wire_read_count(size, &bytes))
        return fail(SHORE_INVALID, "\"size\" must be the number of bytes in the cells");

    exchange->cells.size = bytes;
    job->cells = size || dictionary_is(job->dictionary, "get") ? &exchange->cells : NULL;
    json_object_del(job->dictionary, "runs");
    shore_status status = size ? wire_read_layout(job->dictionary, job->cells) : SHORE_OK;
    return status == SHORE_OK && runs ? read_runs(job, runs) : status;
}

/* An id with a serial is not bound to a doid, so without this one key could have another's change taken for a repeat.
 * The corrector refuses an id that is not a name. */
static shore_status scope_receipt(json_t *dictionary, const shore_message *message)
{
    json_t *id = json_object_get(dictionary, "request_id");

    if (message->proof != SHORE_PROOF_KEY || !json_object_get(dictionary, "request_serial") ||
        json_string_length(id) == 0 || json_string_length(id) != strlen(json_string_value(id)))
        return SHORE_OK;
    json_t *scoped = json_sprintf("%.*s:%s", SCOPE_DIGITS, message->key.text, json_string_value(id));
    return json_object_set_new_nocheck(dictionary, "request_id", scoped) == 0 ? SHORE_OK : fail_memory();
}

shore_status dictionary_read(struct exchange *exchange)
{
    struct job *job = &exchange->job;

    shore_status status = dictionary_parse(exchange, &job->dictionary);
    if (status == SHORE_OK)
        status = check_arguments(job->dictionary);
    if (status == SHORE_OK)
        status = read_cells(exchange);
    if (status == SHORE_OK)
        status = scope_receipt(job->dictionary, &exchange->request.message);
    return status == SHORE_OK ? workflows_check_task(&exchange->daemon->engine->workflows, job->dictionary) : status;
}
