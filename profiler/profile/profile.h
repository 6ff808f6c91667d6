/* All that a handle knows of how its store performs. The recorder keeps it, and the placer reads it.
 *
 * The caller holds the mutex. What does not fit in memory is left out, since no task may fail for a measurement's sake.
 */
#ifndef SHORE_PROFILE_PROFILE_H
#define SHORE_PROFILE_PROFILE_H

#include "series.h"

/* In seconds. */
#define LONGEST_RESPITE 600.0

struct amounts {
    double tasks;
    double failures;
    double bytes;
    double seconds;
};

/* Sums over all time, of one stage or, if that is "", of whole tasks on one backend, which may be "" too. */
struct tally {
    struct tally *next;
    char *operation;
    char *stage;
    char *backend;
    struct amounts total;
    struct amounts unsaved; /* a part of the total */
};

/* A backend's failure to take a put, until one succeeds there. */
struct outage {
    struct outage *next;
    char *backend;
    double time;    /* Unix, of the failure or of the success */
    double respite; /* seconds for which it is left alone; 0 after the success */
    char error[512];
    bool unsaved;
};

struct shore_profile {
    pthread_mutex_t mutex;
    struct series *series[SIZE_CLASSES];
    struct tally *tallies;
    struct tally *last_found;
    struct outage *outages;

    /* Adds what earlier handles measured, unless that has been done. It takes the mutex itself. */
    void (*recall)(struct shore_profile *profile);
};

static inline double unix_time(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return shore_seconds(now);
}

void profile_clear(struct shore_profile *profile);

/* NULL if there is none. */
struct series *profile_find_series(const struct shore_profile *profile, struct kind kind);
const struct outage *profile_find_outage(const struct shore_profile *profile, const char *backend);

/* Takes over the sample's reference to its stages. */
void profile_add_sample(struct shore_profile *profile, struct kind kind, struct sample sample);

/* These create what is missing, or return NULL. */
struct tally *profile_tally(struct shore_profile *profile, const char *operation, const char *stage,
                            const char *backend);
struct outage *profile_outage(struct shore_profile *profile, const char *backend);

/* `seconds` is what the attempt cost. */
void profile_note_failure(struct shore_profile *profile, const char *backend, const char *error, double seconds);
void profile_note_success(struct shore_profile *profile, const char *backend);

static inline struct amounts amounts_add(struct amounts one, struct amounts other)
{
    return (struct amounts){one.tasks + other.tasks, one.failures + other.failures, one.bytes + other.bytes,
                            one.seconds + other.seconds};
}

#endif
