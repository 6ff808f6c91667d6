/* The daemons of a cluster as a table. */
#ifndef SHORE_COMMAND_PEER_TABLE_H
#define SHORE_COMMAND_PEER_TABLE_H

#include "command.h"

/* `peers` is the list that the operation of that name reports. */
shore_status peer_table_print(const char *title, json_t *peers);

/* Asks the invocation's daemon, and prints the table or the JSON. Fails if a peer is silent. */
shore_status peer_table_show(const struct invocation *invocation);

#endif
