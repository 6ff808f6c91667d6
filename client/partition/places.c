/* The chunk map: which fragment has which rows. They are dealt in turn, or else get their places by a key. */
#include "places.h"

#include <inttypes.h>
#include <shore/builtin/spread.h>
#include <sys/param.h>
#include <xxhash.h>

#include "core/cells.h"
#include "core/pool.h"

/* A place is an int64: the fragment, and below it the row's number there. */
#define LOCAL_BITS 48
#define NO_PLACE (-1)

enum {
    BELOW_FACE = 59, /* the bits of a STARE index, of which each level takes two */
    WINDOW_ROWS = 1 << 18,
    LARGEST_SKIP = 1 << 12 /* rows between two runs that are read along with them */
};

static shore_status read_window(const struct spread *spread, shore_run run, int64_t *places)
{
    shore_cells cells = {.data = places, .capacity = run.rows * sizeof *places};
    struct job job = {.cells = &cells};

    shore_status status =
        spread_send(spread, OWNER,
                    spread_extend(SPREAD_TASK(spread, "get", "wait"),
                                  json_pack("{s:s, s:I, s:I, s:i}", "column", SHORE_PLACES, "row", (json_int_t)run.row,
                                            "rows", (json_int_t)run.rows, "fill", NO_PLACE)),
                    &job);
    json_decref(job.reply);
    for (uint64_t i = 0; status == SHORE_NOT_FOUND && i < run.rows; i++)
        places[i] = NO_PLACE;
    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}

/* The rows to read from `first` on: the rest of its run, and the runs that follow closely. */
static shore_run next_window(uint64_t first, const shore_run *runs, size_t count)
{
    uint64_t end = runs[0].row + runs[0].rows;

    for (size_t i = 1;
         i < count && runs[i].row >= first && runs[i].row <= end + LARGEST_SKIP && end - first < WINDOW_ROWS; i++)
        end = MAX(end, runs[i].row + runs[i].rows);
    return (shore_run){first, MIN(end - first, WINDOW_ROWS)};
}

static shore_status add_row(const struct spread *spread, uint64_t row, int64_t place, struct chunks *chunks)
{
    if (place == NO_PLACE)
        return chunks_add(chunks, (shore_run){row, 1}, OWNER, row);
    if ((uint64_t)place >> LOCAL_BITS >= spread->fragments)
        return fail(SHORE_DAMAGED, "row %" PRIu64 " is placed in no fragment", row);
    return chunks_add(chunks, (shore_run){row, 1}, (uint32_t)(place >> LOCAL_BITS),
                      (uint64_t)place % (UINT64_C(1) << LOCAL_BITS));
}

static shore_status read_places(const struct spread *spread, uint64_t row, const shore_run *runs, size_t count,
                                struct chunks *chunks)
{
    SHORE_AUTO_FREE int64_t *places = malloc(WINDOW_ROWS * sizeof *places);
    shore_status status = places ? SHORE_OK : fail_memory();
    shore_run window = {0};

    for (size_t i = 0; i < count; i++) {
        for (uint64_t at = runs[i].row; status == SHORE_OK && at < runs[i].row + runs[i].rows; at++) {
            if (at < window.row || at >= window.row + window.rows) {
                window = next_window(at, runs + i, count - i);
                status = read_window(spread, (shore_run){row + window.row, window.rows}, places);
            }
            if (status == SHORE_OK)
                status = add_row(spread, row + at, places[at - window.row], chunks);
        }
    }
    return status;
}

/* Chunks are dealt to the fragments in turn. */
static shore_status deal(const struct spread *spread, shore_run run, struct chunks *chunks)
{
    uint64_t size = spread->chunk_rows;
    shore_status status = chunks_check_count(run.rows / size);

    for (uint64_t row = run.row, rows; status == SHORE_OK && row < run.row + run.rows; row += rows) {
        shore_chunk chunk = shore_deal_row(size, spread->fragments, row);

        rows = MIN(chunk.rows, run.row + run.rows - row);
        status = chunks_add(chunks, (shore_run){row, rows}, chunk.fragment, chunk.local);
    }
    return status;
}

shore_status places_find(const struct spread *spread, uint64_t row, const shore_run *runs, size_t count,
                         struct chunks *chunks)
{
    shore_status status = SHORE_OK;

    if (spread->key)
        return read_places(spread, row, runs, count, chunks);
    for (size_t i = 0; status == SHORE_OK && i < count; i++)
        status = deal(spread, (shore_run){row + runs[i].row, runs[i].rows}, chunks);
    return status;
}

static uint64_t hash_number(double number)
{
    number += 0.0; /* which makes -0 the same as 0 */
    return XXH3_64bits(&number, sizeof number);
}

static int64_t signed_key(const shore_cells *keys, uint64_t index)
{
    const void *data = keys->data;

    if (keys->datatype == SHORE_INT8)
        return ((const int8_t *)data)[index];
    if (keys->datatype == SHORE_INT16)
        return ((const int16_t *)data)[index];
    return keys->datatype == SHORE_INT32 ? ((const int32_t *)data)[index] : ((const int64_t *)data)[index];
}

/* Whole numbers are dealt in turn, since keys such as antennas are few and small. So are the trixels of STARE indices,
 * which spreads any region evenly. Anything else is hashed. */
static uint32_t fragment_of(const struct spread *spread, uint64_t index)
{
    const shore_cells *keys = spread->job->cells;
    uint32_t fragments = spread->fragments;
    size_t size = shore_datatype_size(keys->datatype);
    const char *data = keys->data;
    uint64_t value = 0;

    if (spread->level >= 0)
        return (uint32_t)(((uint64_t)signed_key(keys, index) >> (BELOW_FACE - 2 * spread->level)) % fragments);
    switch (keys->datatype) {
    case SHORE_INT8:
    case SHORE_INT16:
    case SHORE_INT32:
    case SHORE_INT64:
        return (uint32_t)((signed_key(keys, index) % fragments + fragments) % fragments);
    case SHORE_FLOAT32:
        return (uint32_t)(hash_number(((const float *)keys->data)[index]) % fragments);
    case SHORE_FLOAT64:
        return (uint32_t)(hash_number(((const double *)keys->data)[index]) % fragments);
    case SHORE_STRING:
    case SHORE_BYTES:
        size = keys->offsets[index + 1] - keys->offsets[index];
        return (uint32_t)(XXH3_64bits(size ? data + keys->offsets[index] : "", size) % fragments);
    default:
        memcpy(&value, data + index * size, MIN(size, sizeof value));
        return (uint32_t)(value % fragments);
    }
}

struct reservation {
    const struct spread *spread;
    uint64_t *rows; /* for each fragment: how many are needed, and then the first */
};

/* Durably, since a power loss must not have the same places given out again. */
static shore_status reserve(void *context, size_t fragment)
{
    const struct reservation *reservation = context;
    struct job job = {0};

    if (reservation->rows[fragment] == 0)
        return SHORE_OK;
    shore_status status = spread_send(
        reservation->spread, (uint32_t)fragment,
        spread_extend(SPREAD_TASK(reservation->spread, "put", NULL),
                      json_pack("{s:I, s:s}", "rows", (json_int_t)reservation->rows[fragment], "ack", "durable")),
        &job);
    reservation->rows[fragment] = count_of(job.reply, "row");
    json_decref(job.reply);
    return status;
}

/* Another writer may be placing the same rows. The first to commit decides, so the caller reads the places again. */
static shore_status write_places(const struct spread *spread, const struct chunks *chunks, uint64_t *next,
                                 uint64_t missing)
{
    SHORE_AUTO_FREE int64_t *places = cells_allocate(missing * sizeof *places);
    shore_run runs[WIRE_MOST_RUNS];
    shore_cells cells = {SHORE_INT64, .data = places};
    struct job job = {.cells = &cells, .runs = runs};
    shore_status status = places ? SHORE_OK : SHORE_NO_MEMORY;

    for (size_t i = 0; status == SHORE_OK && i < chunks->count; i++) {
        const struct chunk *chunk = &chunks->all[i];

        for (uint64_t index = chunk->index; chunk->fragment == OWNER && index < chunk->index + chunk->run.rows;
             index++) {
            uint32_t fragment = fragment_of(spread, index);
            places[cells.rows++] = (int64_t)((uint64_t)fragment << LOCAL_BITS | next[fragment]++);
        }
        if (chunk->fragment == OWNER)
            runs[job.run_count++] = chunk->run;
        if (job.run_count == 0 || (job.run_count < WIRE_MOST_RUNS && i + 1 < chunks->count))
            continue;

        cells.size = cells.rows * sizeof *places;
        status = spread_send(
            spread, OWNER,
            spread_extend(SPREAD_TASK(spread, "put", "ack"),
                          json_pack("{s:s, s:i, s:I, s:s, s:[], s:b}", "column", SHORE_PLACES, "row", 0, "rows",
                                    (json_int_t)cells.rows, "datatype", "int64", "shape", "only_gaps", true)),
            &job);
        json_decref(job.reply);
        job = (struct job){.cells = &cells, .runs = runs};
        cells.rows = 0;
    }
    return status;
}

/* Counts, for each fragment, the rows that have yet to be placed there. */
static shore_status count_missing(const struct spread *spread, const struct chunks *chunks, uint64_t *rows,
                                  uint64_t *missing)
{
    for (const struct chunk *chunk = chunks->all; chunk < chunks->all + chunks->count; chunk++) {
        for (uint64_t i = 0; i < chunk->run.rows; i++) {
            uint32_t fragment = fragment_of(spread, chunk->index + i);

            if (chunk->fragment != OWNER && chunk->fragment != fragment)
                return fail(SHORE_MISMATCH, "row %" PRIu64 " is in fragment %u, but its new key belongs in fragment %u",
                            chunk->run.row + i, chunk->fragment, fragment);
            rows[fragment] += chunk->fragment == OWNER;
            *missing += chunk->fragment == OWNER;
        }
    }
    return SHORE_OK;
}

shore_status places_assign(const struct spread *spread, uint64_t row, const shore_run *runs, size_t count,
                           struct chunks *chunks)
{
    for (;;) {
        SHORE_AUTO_FREE uint64_t *rows = calloc(spread->fragments, sizeof *rows);
        uint64_t missing = 0;

        chunks_clear(chunks);
        shore_status status = rows ? read_places(spread, row, runs, count, chunks) : fail_memory();
        if (status == SHORE_OK)
            status = count_missing(spread, chunks, rows, &missing);
        if (status != SHORE_OK || missing == 0)
            return status;

        status =
            pool_run(spread->remote->fragment_pool, spread->fragments, reserve, &(struct reservation){spread, rows});
        if (status == SHORE_OK)
            status = write_places(spread, chunks, rows, missing);
        if (status != SHORE_OK)
            return status;
    }
}
