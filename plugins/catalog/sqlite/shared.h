/* The memory that all processes with the store open share, in its file `shared`. Nothing in it outlives them. */
#ifndef SHORE_SQLITE_SHARED_H
#define SHORE_SQLITE_SHARED_H

#include <pthread.h>
#include <stdatomic.h>

#include <shore/plugin.h>

enum {
    SHARED_COUNTERS = 1021
};

struct shared {
    /* By column id modulo their number: the sequence number of the last commit that may have changed such a column.
     * They are never cleared, since a daemon's clients go on looking at them while it restarts. */
    _Atomic uint64_t changed[SHARED_COUNTERS];
    _Atomic uint64_t namings; /* the commits that gave a name */
    _Atomic uint32_t commits; /* a futex */
    _Atomic uint32_t sleepers;
    /* SQLite's own lock keeps writers apart, but they can only poll it. Here they sleep until it is their turn. */
    pthread_mutex_t writers;
};

/* `first` says that no other instance has the store open, or can open it meanwhile. *readable is a descriptor. */
shore_status shared_map(const shore_host *host, const char *directory, bool first, struct shared **shared,
                        int *readable);
void shared_unmap(struct shared *shared, int readable);

void shared_announce_all(struct shared *shared, uint64_t sequence);

void shared_count_commit(struct shared *shared, bool named);
void shared_await_commit(struct shared *shared, uint32_t seen, struct timespec deadline);

shore_status shared_lock_writers(const shore_host *host, struct shared *shared);
void shared_unlock_writers(struct shared *shared);

#endif
