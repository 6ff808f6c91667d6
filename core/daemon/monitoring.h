/* The daemon's side of its monitor. */
#ifndef SHORE_DAEMON_MONITORING_H
#define SHORE_DAEMON_MONITORING_H

#include <shore/builtin/monitor.h>

#include "daemon.h"

struct monitoring {
    shore_informant informant; /* first, so that the plugin's pointer leads here */
    struct daemon *daemon;
    shore_monitor descriptor;
    struct instance instance;
    char *url;
};

/* `monitoring` is zeroed and must not move. Whatever the result, the caller calls monitoring_stop. */
shore_status monitoring_start(struct monitoring *monitoring, struct daemon *daemon, const char *address);
void monitoring_stop(struct monitoring *monitoring);

#endif
