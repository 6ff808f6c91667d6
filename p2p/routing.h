/* The `enter` and `exit` of the router. */
#ifndef SHORE_P2P_ROUTING_H
#define SHORE_P2P_ROUTING_H

#include "cluster.h"

shore_status routing_enter(void *instance, shore_task *task, void **state);
shore_status routing_exit(void *instance, void *state, json_t *dictionary, shore_status status);

#endif
