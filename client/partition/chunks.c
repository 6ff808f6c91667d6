/* Lists the chunks of a task's rows, and shares them out among their fragments. */
#include "chunks.h"

#include <sys/param.h>

#include "core/pool.h"

/* In bytes. A smaller chunk is copied faster than it is sent by itself. */
#define LARGE_CHUNK SHORE_MIB(1)
#define LARGEST_GROUP SHORE_MIB(8)

enum {
    MOST_CHUNKS = 1 << 26,
    FIRST_CAPACITY = 16
};

void chunks_clear(struct chunks *chunks)
{
    free(chunks->all);
    *chunks = (struct chunks){0};
}

shore_status chunks_check_count(uint64_t count)
{
    if (count > MOST_CHUNKS)
        return fail(SHORE_TOO_LARGE, "the rows lie in more than 2^26 chunks; ask for fewer at a time");
    return SHORE_OK;
}

shore_status chunks_add(struct chunks *chunks, shore_run run, uint32_t fragment, uint64_t local)
{
    struct chunk *last = chunks->count ? &chunks->all[chunks->count - 1] : NULL;

    chunks->rows += run.rows;
    if (last && last->fragment == fragment && last->run.row + last->run.rows == run.row &&
        last->local + last->run.rows == local) {
        last->run.rows += run.rows;
        return SHORE_OK;
    }
    shore_status status = chunks_check_count(chunks->count + 1);
    if (status != SHORE_OK)
        return status;
    if (!chunks->all || chunks->count == chunks->capacity) {
        size_t capacity = MAX(2 * chunks->capacity, FIRST_CAPACITY);
        struct chunk *all = reallocarray(chunks->all, capacity, sizeof *all);
        if (!all)
            return fail_memory();
        chunks->all = all;
        chunks->capacity = capacity;
    }
    chunks->all[chunks->count++] = (struct chunk){run, local, chunks->rows - run.rows, fragment};
    return SHORE_OK;
}

struct sharing {
    struct share *shares;
    share_step *step;
    void *context;
};

static shore_status run_share(void *context, size_t index)
{
    const struct sharing *sharing = context;

    return sharing->step(sharing->context, &sharing->shares[index]);
}

shore_status chunks_share_out(const struct spread *spread, const struct chunks *chunks, share_step *step, void *context)
{
    SHORE_AUTO_FREE struct share *shares = calloc(spread->fragments + 1, sizeof *shares);
    SHORE_AUTO_FREE const struct chunk **order = calloc(chunks->count + 1, sizeof(struct chunk *));
    const struct chunk **next = order;
    size_t count = 0;

    if (!shares || !order)
        return fail_memory();
    for (size_t i = 0; i < chunks->count; i++)
        shares[MIN(chunks->all[i].fragment, spread->fragments)].count++;
    for (uint32_t fragment = 0; fragment <= spread->fragments; fragment++) {
        size_t length = shares[fragment].count;
        shares[fragment] = (struct share){fragment < spread->fragments ? fragment : OWNER, next};
        next += length;
    }
    for (size_t i = 0; i < chunks->count; i++) {
        struct share *share = &shares[MIN(chunks->all[i].fragment, spread->fragments)];
        share->chunks[share->count++] = &chunks->all[i];
    }

    for (uint32_t fragment = 0; fragment <= spread->fragments; fragment++) {
        if (shares[fragment].count > 0)
            shares[count++] = shares[fragment];
    }
    return pool_run(spread->remote->fragment_pool, count, run_share, &(struct sharing){shares, step, context});
}

size_t share_group(const struct share *share, size_t first, uint64_t row_size, size_t most_runs, uint64_t *rows)
{
    uint64_t large = LARGE_CHUNK / MAX(row_size, 1);
    size_t end = first + 1;
    size_t runs = 1;

    *rows = share->chunks[first]->run.rows;
    for (; end < share->count; *rows += share->chunks[end++]->run.rows) {
        const struct chunk *last = share->chunks[end - 1];
        const struct chunk *chunk = share->chunks[end];

        runs += chunk->local != last->local + last->run.rows;
        if (runs > most_runs || last->run.rows >= large || chunk->run.rows >= large ||
            *rows >= LARGEST_GROUP / MAX(row_size, 1))
            break;
    }
    return end - first;
}
