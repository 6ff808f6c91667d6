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
    /* SQLite's own lock keeps writers apart, but they can only poll it. Here they sleep until it is their turn. */
    pthread_mutex_t writers;
    /* By column id modulo their number: the sequence number of the last commit that changed such a column. */
    _Atomic uint64_t changed[SHARED_COUNTERS];
};

/* `first` says that no other instance has the store open, or can open it meanwhile. */
shore_status shared_map(const shore_host *host, bool first, struct shared **shared);
void shared_unmap(struct shared *shared);

shore_status shared_lock_writers(const shore_host *host, struct shared *shared);
void shared_unlock_writers(struct shared *shared);

#endif
