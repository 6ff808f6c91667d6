/* Runs a client's task through the engine, and replies. */
#ifndef SHORE_DAEMON_TASK_H
#define SHORE_DAEMON_TASK_H

#include "exchange.h"

/* True if the task came too early, and is to be run again when its wait is over. */
bool task_run(struct exchange *exchange);

#endif
