/* A store's processors, each of which is loaded when a step first needs it. Thread-safe. */
#ifndef SHORE_CORE_PROCESS_PROCESSORS_H
#define SHORE_CORE_PROCESS_PROCESSORS_H

#include <shore/builtin/services.h>

#include "../config.h"

struct processors;

/* Both outlive it. NULL if memory ran out. */
struct processors *processors_new(const struct config *config, const shore_host *host);
void processors_destroy(struct processors *processors);

/* SHORE_UNSUPPORTED if there is no such plugin, or it does not load. */
shore_status processors_find(struct processors *processors, const char *name, shore_worker *worker);

#endif
