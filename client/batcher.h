/* Gathers a handle's buffered puts into batches, which threads commit in order. Thread-safe. */
#ifndef SHORE_CLIENT_BATCHER_H
#define SHORE_CLIENT_BATCHER_H

#include "link.h"
#include "shore.h"

struct batcher;

/* NULL if memory ran out. */
struct batcher *batcher_new(struct link *link);

/* Commits what is left, ends the threads, and reports the rows that were lost. */
shore_status batcher_stop(struct batcher *batcher);
void batcher_destroy(struct batcher *batcher);

/* Lets later puts that are like this one, which has succeeded, be batched. */
void batcher_admit(struct batcher *batcher, const shore_ref *at, const shore_cells *cells, const char *options,
                   json_t *dictionary);

/* Takes the put if it is small and like the one admitted for its column. Waits while too much is queued. */
shore_status batcher_offer(struct batcher *batcher, const shore_ref *at, const shore_cells *cells, const char *options,
                           bool *taken);

/* These wait for the buffered puts that must come before a call. After a loss, every put fails, and so does a get of
 * rows that may be among those lost. */
shore_status batcher_await_put(struct batcher *batcher, const shore_ref *at);
shore_status batcher_await_get(struct batcher *batcher, const shore_ref *at);
shore_status batcher_await_all(struct batcher *batcher);

/* Fails, once, if rows were lost, and says which. */
shore_status batcher_report(struct batcher *batcher);

#endif
