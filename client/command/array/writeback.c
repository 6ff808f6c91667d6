/* Has the disk take an import's cells while more are being read. */
#include "writeback.h"

#include "client/library.h"

enum {
    FLUSH_BYTES = 64 << 20
};

shore_status writeback_flush(shore_t *store)
{
    shore_status status = library_checked(shore_flush(store, "{\"ack\": \"durable\"}"));

    return status == SHORE_UNSUPPORTED ? SHORE_OK : status;
}

static shore_status flush(void *context, size_t index)
{
    struct writeback *writeback = context;

    (void)index;
    shore_status status = writeback_flush(writeback->store);
    writeback->is_running = false;
    return status;
}

static shore_status await_flush(struct writeback *writeback)
{
    bool has_started = writeback->has_started;

    writeback->has_started = false;
    return has_started ? pool_finish(writeback->pool, &writeback->flush) : SHORE_OK;
}

shore_status writeback_add(struct writeback *writeback, size_t size)
{
    writeback->unsynced += size;
    if (writeback->unsynced < FLUSH_BYTES || writeback->is_running)
        return SHORE_OK;

    shore_status status = await_flush(writeback);
    if (status != SHORE_OK)
        return status;
    if (!writeback->pool && !(writeback->pool = pool_new(2)))
        return fail_memory();
    writeback->unsynced = 0;
    writeback->has_started = true;
    writeback->is_running = true;
    pool_start(writeback->pool, &writeback->flush, flush, writeback);
    return SHORE_OK;
}

shore_status writeback_finish(struct writeback *writeback)
{
    shore_status status = await_flush(writeback);

    pool_destroy(writeback->pool);
    writeback->pool = NULL;
    return status;
}
