/* A daemon's report in Prometheus's text format. */
#ifndef SHORE_MONITOR_METRICS_H
#define SHORE_MONITOR_METRICS_H

#include <shore/plugin.h>

/* The caller frees the result, which is NULL if memory ran out. */
char *metrics_format(json_t *report);

#endif
