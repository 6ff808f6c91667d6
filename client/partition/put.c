/* A put to a partitioned object. The owner takes the rows, and then the cells go to their fragments. */
#include <inttypes.h>
#include <sys/param.h>

#include "core/cells.h"
#include "core/options.h"
#include "places.h"

struct put {
    struct spread *spread;
    const shore_cells *cells;
    uint64_t rows;
    const shore_run *runs; /* counted from the first row */
    size_t run_count;
    uint64_t per_row; /* elements */
    json_t *cell_shape;
    json_t *instructions; /* options from the owner */
};

/* Where a row starts in the cells' data. */
static uint64_t start_of(const struct put *put, uint64_t index)
{
    size_t element_size = shore_datatype_size(put->cells->datatype);

    return element_size ? index * put->per_row * element_size : put->cells->offsets[index * put->per_row];
}

static uint64_t size_of(const struct put *put, const struct chunk *chunk)
{
    return start_of(put, chunk->index + chunk->run.rows) - start_of(put, chunk->index);
}

/* The cells of some chunks. One alone is not copied. The caller frees `copy` and the offsets. */
static shore_status gather(const struct put *put, const struct chunk *const *chunks, size_t count, shore_cells *cells,
                           char **copy)
{
    bool variable = shore_datatype_size(cells->datatype) == 0;
    const char *data = put->cells->data ? put->cells->data : "";
    uint64_t *offset = cells->offsets = variable ? malloc((cells->rows * put->per_row + 1) * sizeof *offset) : NULL;
    uint64_t size = 0;

    for (size_t i = 0; i < count; i++)
        size += size_of(put, chunks[i]);
    *copy = count > 1 ? cells_allocate(size) : NULL;
    if ((variable && !offset) || (count > 1 && !*copy))
        return fail_memory();

    cells->data = *copy ? *copy : (char *)data + start_of(put, chunks[0]->index);
    cells->size = 0;
    for (size_t i = 0; i < count; cells->size += size_of(put, chunks[i++])) {
        uint64_t start = start_of(put, chunks[i]->index);

        if (*copy)
            memcpy(*copy + cells->size, data + start, size_of(put, chunks[i]));
        for (uint64_t element = 0; offset && element < chunks[i]->run.rows * put->per_row; element++)
            *offset++ = put->cells->offsets[chunks[i]->index * put->per_row + element] - start + cells->size;
    }
    if (offset)
        *offset = size;
    return SHORE_OK;
}

static size_t list_runs(const struct chunk *const *chunks, size_t count, shore_run *runs)
{
    size_t listed = 0;

    for (size_t i = 0; i < count; i++) {
        if (listed == 0 || runs[listed - 1].row + runs[listed - 1].rows != chunks[i]->local)
            runs[listed++] = (shore_run){chunks[i]->local, 0};
        runs[listed - 1].rows += chunks[i]->run.rows;
    }
    return listed;
}

/* The parts of a put may meet at one daemon, which must not take one for a repeat of another. */
static json_t *task_for(const struct put *put, uint32_t fragment, size_t first, uint64_t rows)
{
    const char *request = json_string_value(spread_option(put->spread, "request_id"));
    json_t *task = SPREAD_TASK(put->spread, "put", "column", "datatype", "shape", "ack", "backend", "slice",
                               "only_gaps", "request_serial", "process", "verbatim");

    return spread_extend(put->instructions ? spread_extend(task, json_incref(put->instructions)) : task,
                         json_pack("{s:i, s:I, s:O*, s:o*}", "row", 0, "rows", (json_int_t)rows, "cell_shape",
                                   put->cell_shape, "request_id",
                                   request ? json_sprintf("%s/%u/%zu/%" PRIu64, request, fragment, first,
                                                          count_of(put->spread->job->reply, "row"))
                                           : NULL));
}

static shore_status send_group(struct put *put, const struct share *share, size_t first, size_t count, uint64_t rows)
{
    SHORE_AUTO_FREE shore_run *runs = calloc(MIN(count, WIRE_MOST_RUNS), sizeof *runs);
    SHORE_AUTO_FREE char *copy = NULL;
    shore_cells cells = *put->cells;

    if (!runs)
        return fail_memory();
    cells.rows = rows;
    struct job job = {.cells = &cells, .runs = runs, .run_count = list_runs(share->chunks + first, count, runs)};

    shore_status status = gather(put, share->chunks + first, count, &cells, &copy);
    if (status == SHORE_OK)
        status = spread_send(put->spread, share->fragment, task_for(put, share->fragment, first, rows), &job);
    if (json_object_get(job.reply, "volatile"))
        put->spread->remote->link.wrote_volatile = true;
    json_decref(job.reply);
    free(cells.offsets);
    return status;
}

static shore_status send_share(void *context, const struct share *share)
{
    struct put *put = context;
    shore_status status = SHORE_OK;
    uint64_t rows = 0;

    for (size_t first = 0, count; status == SHORE_OK && first < share->count; first += count) {
        count = share_group(share, first, put->cells->size / put->rows, WIRE_MOST_RUNS, &rows);
        status = send_group(put, share, first, count, rows);
    }
    return status;
}

static shore_status take_rows(struct put *put)
{
    struct spread *spread = put->spread;
    shore_cells none = *put->cells;
    uint64_t span = put->rows == 0 ? count_of(spread->job->dictionary, "extend") : 0;

    for (size_t i = 0; i < put->run_count; i++)
        span = MAX(span, put->runs[i].row + put->runs[i].rows);
    none.size = 0;
    none.offsets = &(uint64_t){0};

    shore_status status = spread_conclude(spread,
                                          spread_extend(shore_json_copy(spread->job->dictionary),
                                                        json_pack("{s:i, s:I}", "rows", 0, "extend", (json_int_t)span)),
                                          &(struct job){.cells = &none});
    put->cell_shape = spread_take(spread, "cell_shape");
    put->instructions = spread_take(spread, "for_fragments");
    return status;
}

static shore_status find_keyed(const struct put *put, uint64_t row, struct chunks *chunks)
{
    chunks_clear(chunks);
    shore_status status = places_find(put->spread, row, put->runs, put->run_count, chunks);

    for (size_t i = 0; status == SHORE_OK && i < chunks->count; i++) {
        if (chunks->all[i].fragment == OWNER)
            return fail(SHORE_UNWRITTEN, "%s in no fragment yet; put the key, \"%s\", first",
                        shore_name_rows(chunks->all[i].run).text, put->spread->key);
    }
    return status;
}

/* Where an append will go, unless another comes between. */
static shore_status foresee_row(const struct spread *spread, uint64_t *row)
{
    struct job job = {0};

    shore_status status = spread_send(
        spread, OWNER, spread_extend(SPREAD_TASK(spread, "query", NULL), json_pack("{s:s}", "omit", "storage")), &job);
    *row = MAX(count_of(job.reply, "reserved"),
               count_of(json_object_get(json_object_get(job.reply, "columns"), spread->column), "rows"));
    json_decref(job.reply);
    return status;
}

/* Rows without a key are refused before the column is made longer. */
static shore_status place_by_key(struct put *put, struct chunks *chunks)
{
    struct spread *spread = put->spread;
    uint64_t row = spread_run(spread).row;
    bool may_repeat = row == SHORE_APPEND && spread_option(spread, "request_id");

    shore_status status = row == SHORE_APPEND && !may_repeat ? foresee_row(spread, &row) : SHORE_OK;
    if (status == SHORE_OK && !may_repeat)
        status = find_keyed(put, row, chunks);
    if (status == SHORE_OK)
        status = take_rows(put);
    if (status == SHORE_OK && count_of(spread->job->reply, "row") != row)
        status = find_keyed(put, count_of(spread->job->reply, "row"), chunks);
    return status;
}

static shore_status place(struct put *put, struct chunks *chunks)
{
    struct spread *spread = put->spread;
    bool is_key = spread->key && options_say(spread->job->dictionary, "column", spread->key);

    if (spread->key && !is_key)
        return place_by_key(put, chunks);
    if (is_key &&
        (put->cells->ndim > 0 || put->cells->datatype == SHORE_COMPLEX64 || put->cells->datatype == SHORE_COMPLEX128))
        return fail(SHORE_MISMATCH, "a key is one real number or string for each row");
    if (is_key && spread->level >= 0 && put->cells->datatype != SHORE_INT64)
        return fail(SHORE_MISMATCH, "a key with a level is a STARE index, which is an int64");

    shore_status status = take_rows(put);
    if (status != SHORE_OK)
        return status;
    return (is_key ? places_assign : places_find)(spread, count_of(spread->job->reply, "row"), put->runs,
                                                  put->run_count, chunks);
}

shore_status spread_put(struct spread *spread)
{
    struct job *job = spread->job;
    shore_run run = spread_run(spread);
    shore_run all = {0, run.rows};
    AUTO_CHUNKS chunks = {0};

    /* The owner says what is wrong with it. */
    if (!spread->column || run.rows > SHORE_ROW_LIMIT ||
        (run.row != SHORE_APPEND && run.row > SHORE_ROW_LIMIT - run.rows))
        return spread_conclude(spread, shore_json_copy(job->dictionary), &(struct job){.cells = job->cells});

    shore_status status = cells_check(job->cells, run.rows);
    if (status != SHORE_OK)
        return status;

    struct put put = {spread,
                      job->cells,
                      run.rows,
                      job->runs ? job->runs : &all,
                      job->runs ? job->run_count : 1,
                      cells_per_row(job->cells)};
    status = place(&put, &chunks);
    if (status == SHORE_OK && put.per_row > 0)
        status = chunks_share_out(spread, &chunks, send_share, &put);
    json_decref(put.cell_shape);
    json_decref(put.instructions);
    return status;
}
