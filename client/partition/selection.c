/* The chunks of a get that takes only some rows of its run, by `where` or by `level`. */
#include "selection.h"

#include <inttypes.h>
#include <sys/param.h>

#include "coverage.h"
#include "places.h"

static shore_status find_chosen(const struct spread *spread, shore_run run, struct chunks *chunks)
{
    json_t *query = spread->wait_until > 0 ? SPREAD_TASK(spread, "query", "where", "column", "wait")
                                           : SPREAD_TASK(spread, "query", "where");

    shore_status status = coverage_ask(spread, run, query, "ranges", spread->job->reply);
    json_auto_t *ranges = spread_take(spread, "ranges");
    json_object_del(spread->job->reply, "count");
    if (status != SHORE_OK)
        return status;

    SHORE_AUTO_FREE shore_run *runs = calloc(json_array_size(ranges) + 1, sizeof *runs);
    if (!runs)
        return fail_memory();
    for (size_t i = 0; i < json_array_size(ranges); i++)
        runs[i] = (shore_run){number_at(json_array_get(ranges, i), 0), number_at(json_array_get(ranges, i), 1)};
    return places_find(spread, 0, runs, json_array_size(ranges), chunks);
}

/* A fragment picks by its own numbers, which must therefore be multiples where the object's are. */
static shore_status find_at_level(const struct spread *spread, shore_run run, struct chunks *chunks)
{
    uint64_t step = UINT64_C(1) << selection_level(spread);
    AUTO_CHUNKS all = {0};

    if (spread->key || spread->chunk_rows % step != 0)
        return fail(SHORE_UNSUPPORTED,
                    "this level needs an object that is partitioned by a multiple of %" PRIu64 " rows", step);

    shore_status status = places_find(spread, 0, &run, 1, &all);
    for (const struct chunk *chunk = all.all; status == SHORE_OK && chunk < all.all + all.count; chunk++) {
        uint64_t first = howmany(chunk->local, step);
        uint64_t end = howmany(chunk->local + chunk->run.rows, step);

        if (first < end)
            status =
                chunks_add(chunks, (shore_run){roundup(chunk->run.row, step), end - first}, chunk->fragment, first);
    }
    return status;
}

shore_status selection_find(const struct spread *spread, shore_run run, struct chunks *chunks)
{
    return (spread_option(spread, "where") ? find_chosen : find_at_level)(spread, run, chunks);
}
