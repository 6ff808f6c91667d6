/* Answers the peers. No answer waits for another daemon. */
#ifndef SHORE_P2P_QUESTIONS_H
#define SHORE_P2P_QUESTIONS_H

#include "cluster.h"

/* The `answer` of the router. */
shore_status questions_answer(void *instance, json_t *header, json_t *question, json_t *answer);

/* A thread that answers what comes over the network of the launch, until the cluster closes. */
void *questions_serve_launch(void *instance);

#endif
