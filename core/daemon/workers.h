/* The daemon's threads. */
#ifndef SHORE_DAEMON_WORKERS_H
#define SHORE_DAEMON_WORKERS_H

#include "daemon.h"

shore_status workers_start(struct daemon *daemon);

/* Lets running tasks end, sends the others back to their clients, and waits for every thread. */
void workers_stop(struct daemon *daemon);

#endif
