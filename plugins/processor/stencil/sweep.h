/* Applies a function to a region, on all cores. */
#ifndef SHORE_STENCIL_SWEEP_H
#define SHORE_STENCIL_SWEEP_H

#include "application.h"

/* Takes what the function made of `box`, which has a step of 1 and holds `wanted`, a part of the region. Several
 * threads call it at once. */
typedef void block_visitor(void *context, const shore_range *wanted, const shore_range *box, const void *result);

/* The region is not empty. */
shore_status sweep_region(struct application *application, const shore_range *region, block_visitor *visit,
                          void *context);

#endif
