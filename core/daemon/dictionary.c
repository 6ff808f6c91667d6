/* Reads a task's dictionary from a request. */
#include "dictionary.h"

#include "../error.h"
#include "../options.h"

shore_status dictionary_parse(struct exchange *exchange, json_t **text)
{
    shore_status status = exchange_charge(exchange, letter_text_cost(&exchange->request));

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

shore_status dictionary_read(struct exchange *exchange)
{
    struct job *job = &exchange->job;

    shore_status status = dictionary_parse(exchange, &job->dictionary);
    if (status == SHORE_OK)
        status = check_arguments(job->dictionary);
    if (status == SHORE_OK)
        status = read_cells(exchange);
    return status == SHORE_OK ? workflows_check_task(&exchange->daemon->engine->workflows, job->dictionary) : status;
}
