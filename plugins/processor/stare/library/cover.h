/* The trixels that a region touches. */
#ifndef SHORE_STARE_COVER_H
#define SHORE_STARE_COVER_H

#include "region.h"
#include "shore_stare.h"

/* Two covers at a level that is coarse enough to be quick: `inner` lies wholly in the region, and `outer` has all of
 * it. They start zeroed, and the caller releases them, after a failure too. */
const char *cover_roughly(const struct region *region, shore_stare_set *inner, shore_stare_set *outer);

/* Whether the place of an index, which is not missing, lies in the region or within a metre of it on Earth. */
bool cover_has(const struct region *region, int64_t index);

#endif
