/* Locks on single bytes of the store's file `lock`, which tell who is there. The kernel drops them when their process
 * dies, so none is ever stale. They belong to an open file, so two instances in one process see each other's. */
#ifndef SHORE_SQLITE_LOCKS_H
#define SHORE_SQLITE_LOCKS_H

#include <pthread.h>

#include <shore/plugin.h>

enum {
    LOCK_ENTRANCE,    /* exclusive, while an instance opens the store */
    LOCK_PRESENCE,    /* shared, while it has it open */
    LOCK_MAINTENANCE, /* exclusive, while it compacts or collects */
    LOCK_FIRST_PIN,   /* plus a sequence number: shared, while it reads */
};

/* From here on, a byte stands for a lease or a session, and is locked while that lasts. */
#define LOCK_FIRST_TOKEN (UINT64_C(1) << 62)

struct locks {
    const shore_host *host;
    const char *directory;
    int file;  /* holds this instance's locks */
    int probe; /* holds none, so it sees them all */
    pthread_mutex_t maintenance;
    pthread_mutex_t pin_mutex;
    uint64_t *pins;
    size_t pin_count;
};

/* Whatever the result, the caller calls locks_close. */
shore_status locks_open(struct locks *locks, const shore_host *host, const char *directory);
void locks_close(struct locks *locks);

/* Closes the files without unlocking, for a forked child, in which they are still the parent's. */
void locks_abandon(struct locks *locks);

/* Without `wait`, SHORE_BUSY if another holds it. */
shore_status locks_take(struct locks *locks, uint64_t byte, bool exclusive, bool wait);
void locks_drop(struct locks *locks, uint64_t byte);

/* Whether any instance holds one of these bytes. When in doubt, true. */
bool locks_held(const struct locks *locks, uint64_t first, uint64_t count);

/* Locks a new random token. */
shore_status locks_take_token(struct locks *locks, uint64_t *token);

shore_status locks_take_maintenance(struct locks *locks, bool wait);
void locks_drop_maintenance(struct locks *locks);

shore_status locks_pin(struct locks *locks, uint64_t sequence);
void locks_unpin(struct locks *locks, uint64_t sequence);

/* The lowest sequence number that is pinned, or `limit` if none is below it. */
uint64_t locks_lowest_pin(const struct locks *locks, uint64_t limit);

#endif
