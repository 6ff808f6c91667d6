/* Hilbert's curve through a grid of any number of axes. */
#ifndef SHORE_PROCESSOR_HILBERT_H
#define SHORE_PROCESSOR_HILBERT_H

#include <stdint.h>

/* How far along the curve a position lies. The curve fills the least cube of a side 2^n round the grid, without the
 * axes that have only one position. */
uint64_t hilbert_rank(const uint64_t *position, const uint64_t *counts, uint32_t axes);

#endif
