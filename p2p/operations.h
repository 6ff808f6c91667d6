/* The operations that the router does itself. */
#ifndef SHORE_P2P_OPERATIONS_H
#define SHORE_P2P_OPERATIONS_H

#include "visit.h"

visit_rule operation_peers;
visit_rule operation_locate;
visit_rule operation_forget;
visit_rule operation_leave;

#endif
