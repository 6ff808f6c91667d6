/* The proxy: passes a client's messages to a peer, and the peer's back. The two speak the whole protocol through it, so
 * sessions, receipts and the pace of a transfer hold end to end. Thread-safe. */
#ifndef SHORE_P2P_RELAY_H
#define SHORE_P2P_RELAY_H

#include "cluster.h"

/* NULL if memory ran out. */
struct relay *relay_new(struct cluster *cluster);

/* Once cluster->closing is set. */
void relay_destroy(struct relay *relay);

/* As the `relay` of a router. A message that cannot be passed on is lost, as on a broken connection. */
void relay_pass(void *instance, const char *peer, json_t *header, shore_message *message);

#endif
