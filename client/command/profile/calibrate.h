/* Seeds a store's profile with random writes, as in section 4.10.2 of the SHORE thesis. */
#ifndef SHORE_COMMAND_PROFILE_CALIBRATE_H
#define SHORE_COMMAND_PROFILE_CALIBRATE_H

#include "command.h"

/* Puts and gets arrays of each size class below `largest` bytes on each of the backends. One that fails is named in a
 * warning, and left out from there on. Nothing stays in the store. */
shore_status calibrate(shore_t *store, json_t *backends, uint64_t largest);

#endif
