/* Lossy coding of floats within a tolerance, whatever the method that approximates them.
 *
 * The method sees only ordinary numbers. What it makes is decoded again at once, and each value that misses the
 * tolerance is stored exactly, as NaN, infinities, zeros and missing values are. A tile that would be no smaller is
 * stored without loss. A method must decode to the same bits on every host.
 */
#ifndef SHORE_PROCESSOR_LOSSY_H
#define SHORE_PROCESSOR_LOSSY_H

#include "tape.h"

/* Its blocks are of float64, finite, and have the shape of the tile. */
struct method {
    bool relative; /* the tolerance is a share of each value */
    void (*encode)(struct tape *tape, const shore_block *values, double tolerance);
    void (*decode)(struct tape *tape, const shore_block *values, double tolerance);
};

/* The plugin defines it. */
extern const struct method lossy_method;

/* As a processor's callbacks, for an instance from zstd_open. */
shore_status lossy_check(void *instance, json_t *step, const shore_layout *layout, shore_arrangement *arrangement);
shore_status lossy_encode(void *instance, const shore_setting *setting, const shore_block *block, void *target,
                          size_t *size);
shore_status lossy_decode(void *instance, const void *data, size_t size, const shore_block *block);

#endif
