/* The table of functions that the core offers to every plugin. */
#ifndef SHORE_CORE_HOST_H
#define SHORE_CORE_HOST_H

#include <shore/plugin.h>

/* All but the log and the store, which its user adds. */
extern const shore_host host_services;

#endif
