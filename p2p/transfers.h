/* Decides who does a copy or a move: this daemon alone, this one and a peer, or the client. */
#ifndef SHORE_P2P_TRANSFERS_H
#define SHORE_P2P_TRANSFERS_H

#include "visit.h"

visit_rule transfers_route;

#endif
