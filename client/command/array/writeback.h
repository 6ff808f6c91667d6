/* Has the disk take an import's cells while more are being read, so that little is left when they must be durable. */
#ifndef SHORE_COMMAND_ARRAY_WRITEBACK_H
#define SHORE_COMMAND_ARRAY_WRITEBACK_H

#include <shore.h>

#include "core/pool.h"

/* Starts zeroed but for the store, and must not move. One thread at a time may use it. */
struct writeback {
    shore_t *store;
    struct pool *pool;
    struct pool_work flush;
    bool has_started;
    _Atomic bool is_running;
    uint64_t unsynced;
};

/* One counts bytes that were put, and the other waits for a flush under way. Both return the failure of an earlier one.
 */
shore_status writeback_add(struct writeback *writeback, size_t size);
shore_status writeback_finish(struct writeback *writeback);

/* Flushes durably now. That a backend is volatile is no failure. */
shore_status writeback_flush(shore_t *store);

#endif
