/* Incompressible data that any process can compute again, to verify what it read. */
#ifndef SHORE_BENCH_PATTERN_H
#define SHORE_BENCH_PATTERN_H

#include <stddef.h>
#include <stdint.h>

/* Fills `size` bytes, a multiple of 8, with the part of the pattern that starts at byte `offset`. */
void pattern_fill(void *data, size_t size, uint64_t offset);

#endif
