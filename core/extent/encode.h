/* Makes the stored form of an extent from its cells: tiles, which a codec may shrink, statistics and an index. */
#ifndef SHORE_CORE_EXTENT_ENCODE_H
#define SHORE_CORE_EXTENT_ENCODE_H

#include "../process/recipe.h"
#include "../store.h"

/* An array in which an extent's cells lie. Its rows count from the extent's first. Strings and bytes are the plain form
 * of the extent, and have no region. */
struct raw_cells {
    shore_datatype datatype;
    const char *data;
    const shore_range *region;
    const char *contiguous; /* where they start if nothing lies between them; or NULL */
};

/* What the extent and its bytes point into. It starts zeroed. */
struct encoded {
    const char *data;
    char *memory;
    shore_bytes tiling;
    shore_bytes statistics;
};

#define AUTO_ENCODED __attribute__((cleanup(encoded_clear))) struct encoded

void encoded_clear(struct encoded *encoded);

/* Sets all that the extent says of its form, except `tiling` and `statistics`. */
shore_status encode_extent(const struct store *store, const struct shore_recipe *recipe, const struct raw_cells *raw,
                           shore_extent *extent, struct encoded *encoded);

#endif
