/* Tasks about the whole store, which in a cluster are about those of all daemons. */
#ifndef SHORE_P2P_EVERYWHERE_H
#define SHORE_P2P_EVERYWHERE_H

#include "visit.h"

/* For a query, a snapshot or the dropping of one, with no doid. */
visit_rule everywhere_run;

/* SHORE_EXISTS if any daemon has a snapshot with the name that the task gives. */
shore_status everywhere_check_snapshot_name(struct visit *visit);

answerer everywhere_answer;
answerer everywhere_answer_name;

#endif
