/* Runs the steps of a graph, each as soon as those before it have ended. */
#ifndef SHORE_CORE_BRANCHES_H
#define SHORE_CORE_BRANCHES_H

#include "passage.h"

/* Ends the passage too. */
shore_status branches_run(struct passage *passage, shore_task *task, json_t *profiling);

#endif
