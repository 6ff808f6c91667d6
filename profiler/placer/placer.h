/* The state of the placer stage, and its parts. */
#ifndef SHORE_PLACER_PLACER_H
#define SHORE_PLACER_PLACER_H

#include "../profile/profile.h"
#include "settings.h"

enum {
    READING_SLOTS = 4093,
    RECENT_LEASES = 64
};

/* The puts of one size class and one durability. */
struct lane {
    size_t favourite;
    double last_put;                     /* on the host's clock; 0 before the first */
    double resting_until[MOST_BACKENDS]; /* each backend, after it has refused such a put */
};

struct placer {
    struct settings settings;

    pthread_mutex_t mutex; /* for all below; it is taken before the profile's */
    struct lane lanes[2][SIZE_CLASSES];
    bool warm[MOST_BACKENDS];             /* it has been given a put */
    double savings;                       /* seconds towards loading the shipped rival */
    _Atomic(const shore_request *) trial; /* the put that is under way to another than the favourite, or NULL */
    unsigned short random[3];
    shore_reading *readings;        /* a hash table of READING_SLOTS, or NULL */
    uint64_t leases[RECENT_LEASES]; /* under which cells went to tiers, in a ring */
    size_t lease_count;

    /* On the host's clock: background work leaves these alone until then. */
    _Atomic double next_drain;
    _Atomic double next_homing;
    _Atomic double next_expiry;
};

/* Cells that are to be written. */
struct wish {
    const char *doid;
    const char *named; /* the backend that the task or the column was given, or NULL */
    bool automatic;
    bool durable;
    bool hides; /* earlier cells, perhaps, which must not be lost with a volatile tier */
    uint64_t size;
    bool measured; /* a put that will really be made, and so may serve to try a backend */
};

/* Worst last. */
enum standing {
    STANDING_FIT,
    STANDING_ASLEEP,  /* loading it would cost more than it has been seen to save */
    STANDING_SUSPECT, /* it has failed, and is due for another try */
    STANDING_RESTING, /* it has just had no room for such a put */
    STANDING_FAILED,
    STANDING_FULL,
    STANDING_VOLATILE, /* and the wish cannot have that */
};

struct contender {
    const char *backend;
    enum standing standing;
    struct estimate estimate;
    double seconds; /* expected, if there are samples */
};

/* The backends in the order in which a wish would try them, and why the first is first. */
struct ranking {
    struct contender all[MOST_BACKENDS + 1];
    size_t count;
    const char *reason;
};

/* candidates.c */

/* An empty ranking leaves the choice to the storage stage. */
shore_status candidates_rank(struct placer *placer, shore_task *task, const struct wish *wish, struct ranking *ranking);
shore_status candidates_offer(struct placer *placer, shore_task *task, const struct wish *wish);

/* choice.c */

/* Sets the estimate, and the standing as far as the backend's kind and its failures decide it. */
struct contender choice_assess(const shore_task *task, const struct wish *wish, const char *backend);
void choice_rank(struct placer *placer, const shore_task *task, const struct wish *wish, struct ranking *ranking);
/* For the end of every task. */
void choice_conclude(struct placer *placer, const shore_task *task);

/* explain.c */

shore_status explain_column(struct placer *placer, shore_task *task);
shore_status explain_placement(struct placer *placer, shore_task *task);

/* heat.c */

void heat_note(struct placer *placer, shore_task *task);
/* Hands the readings to the catalogue. */
shore_status heat_save(struct placer *placer, shore_task *task);

/* drain.c */

/* A short round at the configured rate or, if `thorough`, all that there is to do. */
shore_status drain_tiers(struct placer *placer, shore_task *task, bool thorough);
/* Takes all that volatile tiers hold, pinned cells aside, to where it is durable. If it is `strict`, it fails for
 * want of room, and if cells that were expected are lost. */
shore_status drain_volatile(struct placer *placer, shore_task *task, bool strict);
/* Notes that cells of this store's own have gone to a volatile tier. */
void drain_expect(struct placer *placer, uint64_t lease);

/* expiry.c */

shore_status expiry_apply(struct placer *placer, shore_task *task, bool thorough);

#endif
