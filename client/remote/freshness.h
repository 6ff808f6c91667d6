/* Tells for how long what a get read from a daemon may serve later gets. Thread-safe.
 *
 * On the daemon's host its own commit counters tell. Elsewhere only a get with `max_age` or `as_of` allows it at all,
 * and then the handle still sees its own changes.
 */
#ifndef SHORE_CLIENT_REMOTE_FRESHNESS_H
#define SHORE_CLIENT_REMOTE_FRESHNESS_H

#include "core/job.h"

enum {
    FRESHNESS_COUNTERS = 64
};

/* Starts zeroed. Counts the handle's changes, by the name of the column. */
struct freshness {
    _Atomic uint64_t changes[FRESHNESS_COUNTERS];
};

/* Before a get is sent: sets the job's stamp, if its options allow one. */
shore_status freshness_begin(struct freshness *freshness, struct job *job);

/* After a get: prefers the stamp in the header of its reply, if that can be followed. */
void freshness_adopt(struct job *job, json_t *header, shore_counters counters);

/* After a task that may have changed the store. */
void freshness_count(struct freshness *freshness, json_t *dictionary);

#endif
