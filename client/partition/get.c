/* A get from a partitioned object. The owner describes the column, and then the cells come from their fragments. */
#include <inttypes.h>
#include <sys/param.h>

#include "core/cells.h"
#include "core/clock.h"
#include "places.h"
#include "selection.h"

/* Strings and bytes of one chunk, which are put together once all sizes are known. */
struct text {
    const char *data;
    const uint64_t *offsets;
    shore_cells owned; /* by the first chunk of those that were read together */
};

/* For choosing how many chunks of strings to read together. */
enum {
    USUAL_STRING = 64
};

struct get {
    struct spread *spread;
    shore_cells *cells;
    uint64_t per_row;  /* elements */
    uint64_t row_size; /* 0 for strings and bytes */
    const struct chunks *chunks;
    struct text *texts; /* for each chunk */
    _Atomic uint64_t bytes_read;
};

/* With a level, the run counts only the rows that are at it. */
static shore_status read_from(struct get *get, uint32_t fragment, shore_run run, json_t *where, shore_cells *cells)
{
    uint32_t level = selection_level(get->spread);
    shore_run span = {run.row << level, ((run.rows - 1) << level) + 1};
    struct job job = {.cells = cells};

    shore_status status =
        spread_send(get->spread, fragment,
                    spread_extend(SPREAD_TASK(get->spread, "get", "column", "slice", "fill", "wait", "level"),
                                  json_pack("{s:I, s:I, s:b, s:O*}", "row", (json_int_t)span.row, "rows",
                                            (json_int_t)span.rows, "verbatim", true, "where", where)),
                    &job);
    get->bytes_read += count_of(job.reply, "bytes_read");
    json_decref(job.reply);
    return status;
}

static bool is_as_described(const struct get *get, const shore_cells *cells)
{
    shore_layout found = shore_layout_of(cells);
    shore_layout wanted = shore_layout_of(get->cells);

    return shore_same_layout(&found, &wanted);
}

/* A fragment that has none of the column's rows lacks the column. The owner's has no cells, and so fills or refuses. */
static shore_status read_rows(struct get *get, uint32_t fragment, shore_run run, shore_cells *cells)
{
    shore_status status = read_from(get, fragment, run, NULL, cells);

    if (status == SHORE_NOT_FOUND && fragment != OWNER) {
        status = spread_confirm(get->spread, fragment);
        if (status == SHORE_OK)
            status = read_from(get, OWNER, run, NULL, cells);
    }

    if (status == SHORE_OK && !is_as_described(get, cells)) {
        free(cells->offsets);
        cells->offsets = NULL;
        return fail(SHORE_CHANGED, "the column was replaced meanwhile");
    }
    return status;
}

static void hand_out(struct get *get, const struct chunk *const *chunks, size_t count, const shore_cells *cells)
{
    uint64_t skip = 0;

    for (size_t i = 0; i < count; skip += chunks[i++]->run.rows) {
        if (get->texts)
            get->texts[chunks[i] - get->chunks->all] =
                (struct text){cells->data, cells->offsets + skip * get->per_row, i == 0 ? *cells : (shore_cells){0}};
        else
            memcpy((char *)get->cells->data + chunks[i]->index * get->row_size,
                   (char *)cells->data + skip * get->row_size, chunks[i]->run.rows * get->row_size);
    }
}

/* A block of shared memory loses all its content if its daemon is lost, and so would lose the other fragments' rows. */
static bool can_read_in_place(const struct get *get, const struct chunk *chunk)
{
    struct admission *admission = get->spread->remote->home.admission;
    bool starts_block = chunk->index == 0 && region_block_size(&admission->region, get->cells->data) > 0;

    return !get->texts && (get->chunks->count == 1 || !starts_block);
}

static shore_status read_group(struct get *get, uint32_t fragment, const struct chunk *const *chunks, size_t count,
                               uint64_t rows)
{
    bool in_place = count == 1 && can_read_in_place(get, chunks[0]);
    const struct chunk *last = chunks[count - 1];
    shore_cells cells = {.data = in_place ? (char *)get->cells->data + last->index * get->row_size : NULL,
                         .capacity = in_place ? rows * get->row_size : 0};

    shore_status status = read_rows(get, fragment, (shore_run){chunks[0]->local, rows}, &cells);
    if (status == SHORE_OK && !in_place)
        hand_out(get, chunks, count, &cells);
    if (!in_place && (status != SHORE_OK || !get->texts))
        free(cells.data);

    /* The fragment's own numbers would mislead. */
    if (status == SHORE_UNWRITTEN)
        return fail(status,
                    "some of the rows from %" PRIu64 " to %" PRIu64
                    " are not written; the option \"fill\" gives a value for them",
                    chunks[0]->run.row, last->run.row + last->run.rows - 1);
    return status;
}

/* Reads scattered chunks at once, by having the fragment choose them again. That comes to nothing if it has other
 * chosen rows between them, as it may with a key. */
static bool read_chosen(struct get *get, uint32_t fragment, const struct chunk *const *chunks, size_t count,
                        uint64_t rows)
{
    const struct chunk *last = chunks[count - 1];
    shore_run span = {chunks[0]->local, last->local + last->run.rows - chunks[0]->local};
    shore_cells cells = {0};

    for (size_t i = 1; i < count; i++) {
        if (chunks[i]->local < chunks[i - 1]->local)
            return false;
    }
    bool found = read_from(get, fragment, span, spread_option(get->spread, "where"), &cells) == SHORE_OK &&
                 cells.rows == rows && is_as_described(get, &cells);
    if (found)
        hand_out(get, chunks, count, &cells);
    if (!found || !get->texts) {
        free(cells.data);
        free(cells.offsets);
    }
    return found;
}

static uint64_t usual_row_size(const struct get *get)
{
    return get->texts ? get->per_row * USUAL_STRING : get->row_size;
}

static shore_status read_runs(void *context, const struct share *share)
{
    struct get *get = context;
    shore_status status = SHORE_OK;
    uint64_t rows = 0;

    for (size_t first = 0, count; status == SHORE_OK && first < share->count; first += count) {
        count = share_group(share, first, usual_row_size(get), 1, &rows);
        status = read_group(get, share->fragment, share->chunks + first, count, rows);
    }
    return status;
}

static shore_status read_share(void *context, const struct share *share)
{
    struct get *get = context;
    shore_status status = SHORE_OK;
    uint64_t rows = 0;

    if (!spread_option(get->spread, "where"))
        return read_runs(get, share);
    for (size_t first = 0, count; status == SHORE_OK && first < share->count; first += count) {
        count = share_group(share, first, usual_row_size(get), SIZE_MAX, &rows);
        if (count == 1 || !read_chosen(get, share->fragment, share->chunks + first, count, rows))
            status = read_runs(get, &(struct share){share->fragment, share->chunks + first, count});
    }
    return status;
}

static shore_status join_texts(const struct get *get)
{
    shore_cells *cells = get->cells;
    uint64_t *offset = cells->offsets = cells_allocate((cells->rows * get->per_row + 1) * sizeof *offset);
    uint64_t size = 0;

    if (!offset)
        return SHORE_NO_MEMORY;
    for (size_t i = 0; i < get->chunks->count; i++) {
        const uint64_t *offsets = get->texts[i].offsets;
        uint64_t elements = get->chunks->all[i].run.rows * get->per_row;

        for (uint64_t element = 0; element < elements; element++)
            *offset++ = size + offsets[element] - offsets[0];
        size += offsets[elements] - offsets[0];
    }
    *offset = size;

    shore_status status = cells_reserve(cells, size);
    for (size_t i = 0; status == SHORE_OK && i < get->chunks->count; i++) {
        const struct chunk *chunk = &get->chunks->all[i];
        const uint64_t *place = cells->offsets + chunk->index * get->per_row;

        memcpy((char *)cells->data + *place, get->texts[i].data + get->texts[i].offsets[0],
               place[chunk->run.rows * get->per_row] - *place);
    }
    return status;
}

static shore_status read_texts(struct get *get)
{
    SHORE_AUTO_FREE struct text *texts = get->texts = calloc(get->chunks->count + 1, sizeof *texts);
    if (!texts)
        return fail_memory();

    shore_status status = chunks_share_out(get->spread, get->chunks, read_share, get);
    if (status == SHORE_OK)
        status = join_texts(get);
    for (size_t i = 0; i < get->chunks->count; i++) {
        free(texts[i].owned.data);
        free(texts[i].owned.offsets);
    }
    return status;
}

static void list_rows(const struct get *get)
{
    uint64_t *next = get->cells->data;

    for (const struct chunk *chunk = get->chunks->all; chunk < get->chunks->all + get->chunks->count; chunk++) {
        for (uint64_t row = 0; row < chunk->run.rows; row++)
            *next++ = chunk->run.row + row;
    }
}

static shore_status make_room(const struct get *get, uint64_t rows)
{
    size_t element_size = shore_datatype_size(get->cells->datatype);
    uint64_t size = 0;

    get->cells->rows = rows;
    if (__builtin_mul_overflow(rows, get->per_row * MAX(element_size, sizeof *get->cells->offsets), &size) ||
        size >= SHORE_ROW_LIMIT)
        return fail(SHORE_TOO_LARGE, "the size of so many cells overflows");
    return element_size ? cells_reserve(get->cells, rows * get->row_size) : SHORE_OK;
}

static shore_status read_cells(struct spread *spread, shore_run run)
{
    shore_cells *cells = spread->job->cells;
    size_t element_size = shore_datatype_size(cells->datatype);
    bool selective = spread_option(spread, "where") || selection_level(spread) > 0;
    AUTO_CHUNKS chunks = {0};
    struct get get = {spread, cells, cells_per_row(cells), cells_per_row(cells) * element_size, &chunks};

    shore_status status = selective ? selection_find(spread, run, &chunks) : SHORE_OK;
    if (status == SHORE_OK)
        status = make_room(&get, selective ? chunks.rows : run.rows);
    if (status == SHORE_OK && get.per_row == 0)
        chunks_clear(&chunks);
    else if (status == SHORE_OK && !selective)
        status = places_find(spread, 0, &run, 1, &chunks);

    if (status == SHORE_OK && json_is_true(spread_option(spread, "row_numbers")))
        list_rows(&get);
    else if (status == SHORE_OK)
        status = element_size ? chunks_share_out(spread, &chunks, read_share, &get) : read_texts(&get);
    get.bytes_read += count_of(spread->job->reply, "bytes_read");
    json_object_set_new(spread->job->reply, "bytes_read", json_integer((json_int_t)get.bytes_read));
    return status;
}

/* Sets the datatype and shape of the cells, and the length of the column. */
static shore_status describe(struct spread *spread)
{
    shore_cells *cells = spread->job->cells;
    shore_cells none = {0};
    struct job job = {.cells = &none};

    shore_status status =
        spread_conclude(spread,
                        spread_extend(SPREAD_TASK(spread, "get", "column", "slice", "fill", "wait", "expect", "where",
                                                  "row_numbers", "level", "process", "verbatim"),
                                      json_pack("{s:i, s:i}", "row", 0, "rows", 0)),
                        &job);
    free(none.data);
    free(none.offsets);
    cells->datatype = none.datatype;
    cells->ndim = none.ndim;
    memcpy(cells->shape, none.shape, sizeof cells->shape);
    spread->job->column_rows = job.column_rows;
    return status;
}

static shore_status await_row(const struct spread *spread)
{
    return spread_send(spread, OWNER,
                       spread_extend(SPREAD_TASK(spread, "query", "column", "row", "wait"),
                                     json_pack("{s:i, s:s}", "rows", 1, "omit", "storage")),
                       NULL);
}

/* The owner runs the steps, and has the fragments' daemons do their parts. It waits for cells as it reads them. */
static shore_status leave_to_owner(struct spread *spread, shore_run run)
{
    json_t *task =
        SPREAD_TASK(spread, "get", "column", "slice", "fill", "expect", "where", "level", "process", "verbatim");
    json_t *wait = spread->wait_until > 0 ? json_real(MAX(spread->wait_until - clock_now(), 0)) : NULL;

    return spread_conclude(spread,
                           spread_extend(task, json_pack("{s:I, s:I, s:{s:o*}}", "row", (json_int_t)run.row, "rows",
                                                         (json_int_t)run.rows, "spread", "wait", wait)),
                           &(struct job){.cells = spread->job->cells});
}

shore_status spread_get(struct spread *spread)
{
    struct job *job = spread->job;
    shore_cells *cells = job->cells;
    shore_run run = spread_run(spread);
    void *own_buffer = cells->data;

    /* The owner says what is wrong with it. */
    if (run.row >= SHORE_ROW_LIMIT || (run.rows != SHORE_ALL_ROWS && run.rows > SHORE_ROW_LIMIT - run.row))
        return spread_conclude(spread, shore_json_copy(job->dictionary), &(struct job){.cells = cells});

    shore_status status = freshness_begin(&spread->remote->freshness, job);
    if (status == SHORE_OK && run.rows == SHORE_ALL_ROWS && spread->wait_until > 0)
        status = await_row(spread);
    if (status == SHORE_OK)
        status = describe(spread);
    if (status != SHORE_OK)
        return status;

    if (run.rows == SHORE_ALL_ROWS)
        run.rows = MAX(job->column_rows, run.row) - run.row;
    if (json_object_get(job->reply, "spread"))
        return leave_to_owner(spread, run);
    status = read_cells(spread, run);
    if (status != SHORE_OK)
        cells_abandon(cells, own_buffer);
    return status;
}
