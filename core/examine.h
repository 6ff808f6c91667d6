/* Tries every backend, plugin and workflow that a store can see, for `shore doctor`. */
#ifndef SHORE_CORE_EXAMINE_H
#define SHORE_CORE_EXAMINE_H

#include <shore/builtin/services.h>

shore_status examine_store(const shore_core *core, json_t *checks);

#endif
