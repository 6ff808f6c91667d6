/* Adds to the reply to a query where the rows of a partitioned object lie, and what their fragments know of them. */
#include "coverage.h"

#include <sys/param.h>

#include "places.h"
#include "totals.h"

shore_status coverage_add_chunks(const struct spread *spread, shore_run run)
{
    AUTO_CHUNKS chunks = {0};
    json_t *list = json_array();
    bool for_daemon = spread_option(spread, "spread"); /* which needs the rows' numbers in their fragments too */

    int failed = json_object_set_new(spread->job->reply, "chunks", list);
    shore_status status = failed ? SHORE_OK : places_find(spread, 0, &run, 1, &chunks);
    for (size_t i = 0; status == SHORE_OK && i < chunks.count; i++) {
        const struct chunk *chunk = &chunks.all[i];
        failed |= json_array_append_new(
            list, json_pack("[I, I, o, o*]", (json_int_t)chunk->run.row, (json_int_t)chunk->run.rows,
                            chunk->fragment == OWNER ? json_null() : json_integer(chunk->fragment),
                            for_daemon ? json_integer((json_int_t)chunk->local) : NULL));
    }
    return failed ? fail_memory() : status;
}

struct coverage {
    const struct spread *spread;
    json_t *query;
    const char *list;
    json_t *answer;
    pthread_mutex_t mutex;
    json_t *entries; /* [row, rows, slice], in no order */
};

static int by_local_row(const void *one, const void *other)
{
    uint64_t first = (*(const struct chunk *const *)one)->local;
    uint64_t second = (*(const struct chunk *const *)other)->local;

    return (first > second) - (first < second);
}

static int by_first_row(const void *one, const void *other)
{
    uint64_t first = number_at(*(json_t *const *)one, 0);
    uint64_t second = number_at(*(json_t *const *)other, 0);

    return (first > second) - (first < second);
}

/* The fragment's entries and the share's chunks are both in order of the fragment's rows. */
static shore_status translate(struct coverage *coverage, const struct share *share, json_t *reply)
{
    json_t *entries = json_object_get(reply, coverage->list);
    size_t first = 0;
    size_t index;
    json_t *entry;
    SHORE_LOCKED(&coverage->mutex);

    int failed = totals_add_selection(coverage->answer, reply);
    json_array_foreach(entries, index, entry) {
        uint64_t start = number_at(entry, 0);
        uint64_t end = start + number_at(entry, 1);

        while (first < share->count && share->chunks[first]->local + share->chunks[first]->run.rows <= start)
            first++;
        for (size_t i = first; i < share->count && share->chunks[i]->local < end; i++) {
            const struct chunk *chunk = share->chunks[i];
            uint64_t from = MAX(start, chunk->local);
            uint64_t to = MIN(end, chunk->local + chunk->run.rows);

            failed |= json_array_append_new(coverage->entries,
                                            json_pack("[I, I, O*]", (json_int_t)(chunk->run.row + from - chunk->local),
                                                      (json_int_t)(to - from), json_array_get(entry, 2)));
        }
    }
    return failed ? fail_memory() : SHORE_OK;
}

/* The share's chunks follow each other in the fragment. One that lacks a column has none of its rows written. */
static shore_status ask_about(struct coverage *coverage, const struct share *share)
{
    const struct chunk *last = share->chunks[share->count - 1];
    uint64_t first = share->chunks[0]->local;
    struct job job = {0};

    shore_status status =
        spread_send(coverage->spread, share->fragment,
                    spread_extend(shore_json_copy(coverage->query),
                                  json_pack("{s:s, s:I, s:I}", "omit", "storage", "row", (json_int_t)first, "rows",
                                            (json_int_t)(last->local + last->run.rows - first))),
                    &job);
    json_auto_t *reply = job.reply;
    if (status == SHORE_NOT_FOUND)
        return spread_confirm(coverage->spread, share->fragment);
    return status == SHORE_OK ? translate(coverage, share, reply) : status;
}

static shore_status ask_fragment(void *context, const struct share *share)
{
    const struct chunk **chunks = share->chunks;
    shore_status status = SHORE_OK;

    if (share->fragment == OWNER)
        return SHORE_OK;
    qsort((void *)chunks, share->count, sizeof(struct chunk *), by_local_row);

    for (size_t first = 0, end = 1; status == SHORE_OK && first < share->count; first = end++) {
        while (end < share->count && chunks[end]->local == chunks[end - 1]->local + chunks[end - 1]->run.rows)
            end++;
        status = ask_about(context, &(struct share){share->fragment, chunks + first, end - first});
    }
    return status;
}

static bool continues(json_t *last, json_t *entry)
{
    return last && number_at(last, 0) + number_at(last, 1) == number_at(entry, 0) &&
           (json_array_size(entry) == 2 || json_equal(json_array_get(last, 2), json_array_get(entry, 2)));
}

static shore_status merge(json_t *entries, json_t *merged)
{
    size_t count = json_array_size(entries);
    SHORE_AUTO_FREE json_t **sorted = calloc(count + 1, sizeof(json_t *));
    json_t *last = NULL;

    if (!sorted)
        return fail_memory();
    for (size_t i = 0; i < count; i++)
        sorted[i] = json_array_get(entries, i);
    qsort((void *)sorted, count, sizeof(json_t *), by_first_row);

    for (size_t i = 0; i < count; i++) {
        if (continues(last, sorted[i]))
            json_integer_set(json_array_get(last, 1),
                             (json_int_t)number_at(last, 1) + (json_int_t)number_at(sorted[i], 1));
        else if (json_array_append(merged, last = sorted[i]) != 0)
            return fail_memory();
    }
    return SHORE_OK;
}

shore_status coverage_ask(const struct spread *spread, shore_run run, json_t *query, const char *list, json_t *answer)
{
    json_auto_t *owned = query;
    json_auto_t *entries = json_array();
    AUTO_CHUNKS chunks = {0};

    if (!owned || (list && json_object_set_new(answer, list, json_array()) != 0))
        return fail_memory();
    shore_status status = places_find(spread, 0, &run, 1, &chunks);
    if (status == SHORE_OK)
        status = chunks_share_out(spread, &chunks, ask_fragment,
                                  &(struct coverage){spread, owned, list, answer, PTHREAD_MUTEX_INITIALIZER, entries});
    return status == SHORE_OK ? merge(entries, json_object_get(answer, list)) : status;
}
