/* The target's side of a handover, and the clearing of transit places. */
#ifndef SHORE_P2P_ARRIVALS_H
#define SHORE_P2P_ARRIVALS_H

#include "cluster.h"

answerer arrivals_answer_take;

/* At the source: whether a place is still `needed`. */
answerer arrivals_answer_fate;

/* Deletes the places that their source no longer needs. What came from a daemon that was forgotten is adopted. */
void arrivals_sweep(struct cluster *cluster);

#endif
