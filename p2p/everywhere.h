/* Tasks about the whole store, which in a cluster are about those of all daemons. */
#ifndef SHORE_P2P_EVERYWHERE_H
#define SHORE_P2P_EVERYWHERE_H

#include "visit.h"

/* For a query, a snapshot or the dropping of one, with no doid. */
visit_rule everywhere_run;

answerer everywhere_answer;

#endif
