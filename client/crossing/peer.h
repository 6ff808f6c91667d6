/* Tells whether the target of a copy or a move is a peer of the handle's daemon, so that the daemons can do it. */
#ifndef SHORE_CLIENT_CROSSING_PEER_H
#define SHORE_CLIENT_CROSSING_PEER_H

#include "../session.h"

/* If it is, replaces `to_url` and its keys among the options with `to_node`. */
shore_status peer_resolve_target(shore_t *store, json_t *options);

#endif
