/* Builds a route from a list or a graph in a workflow file, and refuses one that could do harm. */
#ifndef SHORE_CORE_GRAPH_H
#define SHORE_CORE_GRAPH_H

#include "route.h"

/* route->operation is set. Opens the stages. */
shore_status graph_build(struct stages *stages, json_t *description, struct route *route);

#endif
