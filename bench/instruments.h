/* Prepares the machine for a timed run, and measures the run. Any failure ends the process. */
#ifndef SHORE_BENCH_INSTRUMENTS_H
#define SHORE_BENCH_INSTRUMENTS_H

#include <stddef.h>
#include <stdint.h>

struct measurement {
    double start; /* seconds, on a clock that all processes share */
    double end;
    double processor; /* seconds of all threads of this process */
    uint64_t resident_at_start;
    uint64_t memory; /* the most bytes that were resident beyond those at the start */
};

void measurement_start(struct measurement *measurement);
void measurement_stop(struct measurement *measurement);

/* Prints one line of JSON. `bytes` is how much the run moved. */
void measurement_print(const struct measurement *measurement, uint64_t bytes);

/* Finishes earlier writeback, then writes and removes a scratch file of `size` bytes in `directory`. On a virtual
 * machine the first touch of a page can cost nine times a later one, and freed pages go cold again within seconds. */
void warm_memory(const char *directory, uint64_t size);

/* Returns zeroed, page-aligned memory that is already resident. Release it with free. */
void *allocate_resident(size_t size);

uint64_t parse_count(const char *text);

#endif
