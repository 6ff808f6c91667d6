/* Makes the daemon a member of its cluster when it starts. */
#ifndef SHORE_P2P_JOINING_H
#define SHORE_P2P_JOINING_H

#include "cluster.h"

/* A new member serves only once every other has it on its list, and none has one of its units. `given` lists
 * the URLs of --peer. */
shore_status joining_run(struct cluster *cluster, json_t *given);

answerer joining_answer_greeting;
answerer joining_answer_clash;

#endif
