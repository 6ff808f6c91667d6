/* The processes that put one table together: forks of the driver, or the ranks of an MPI job. */
#ifndef SHORE_BENCH_TEAM_H
#define SHORE_BENCH_TEAM_H

#include <stdbool.h>

#include "instruments.h"

struct team {
    uint64_t writers;
    const char *directory; /* to create, and to warm memory in */
    uint64_t warm_size;
    void (*prepare)(const void *context, uint64_t writer); /* before the clock starts */
    void (*work)(const void *context, uint64_t writer);
    const void *context;
};

/* Spans from the first writer's start to the last one's end. True in the one process that is to report. */
bool team_run(const struct team *team, struct measurement *all);

#endif
