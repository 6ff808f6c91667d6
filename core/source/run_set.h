/* A row set that is a list of runs. */
#ifndef SHORE_CORE_SOURCE_RUN_SET_H
#define SHORE_CORE_SOURCE_RUN_SET_H

#include <shore/builtin/services.h>

/* As shore_core's `make_set`. */
const shore_row_set *run_set_make(shore_arena *arena, const shore_run *runs, size_t count);

#endif
