/* Cells of a column as a source. */
#ifndef SHORE_CORE_SOURCE_EXCERPT_H
#define SHORE_CORE_SOURCE_EXCERPT_H

#include <shore/builtin/services.h>

/* As shore_core's `open_excerpt`. */
shore_status excerpt_open(const shore_core *core, shore_arena *arena, const shore_excerpt *of,
                          const shore_source **source);

#endif
