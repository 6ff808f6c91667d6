/* Makes the cards of a header from its values, and from the cards that it came with. */
#ifndef SHORE_FITS_HEADER_H
#define SHORE_FITS_HEADER_H

#include "cards.h"

/* Why no card can hold this, or NULL. */
const char *header_obstacle(const char *keyword, json_t *value);

/* A new list of cards for `values`, whose first `leading` keywords come first. A card of `kept` whose value is still
 * the same stays as it is, and where it is. NULL if memory ran out. */
json_t *header_cards(json_t *values, size_t leading, json_t *kept);

#endif
