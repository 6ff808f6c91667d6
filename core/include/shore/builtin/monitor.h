/* A monitor shows a daemon's state to people and to their tools. It is loaded only if `shored --monitor` asks. */
#ifndef SHORE_MONITOR_H
#define SHORE_MONITOR_H

#include <shore/plugin.h>

/* All that a monitor may have of the daemon. Any thread may use it until the monitor is closed. */
typedef struct shore_informant shore_informant;
struct shore_informant {
    size_t size;
    /* Gives, as a new object, the report of the operation `profile`, with that of `status` under "daemon". */
    shore_status (*report)(shore_informant *informant, bool with_columns, json_t **report);
};

typedef struct {
    shore_plugin plugin;

    /* Serves from threads of its own until it is closed. The caller frees *url. */
    shore_status (*listen)(void *instance, const char *address, shore_informant *informant, char **url);
} shore_monitor;

#endif
