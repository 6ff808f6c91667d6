/* Moves to another store, so that no put at either end is lost. */
#ifndef SHORE_CLIENT_CROSSING_MOVE_H
#define SHORE_CLIENT_CROSSING_MOVE_H

#include "draft.h"

shore_status move_across(struct crossing *crossing, const shore_ref *from);

#endif
