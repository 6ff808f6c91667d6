/* Reads cells a bounded part at a time. */
#ifndef SHORE_CORE_SOURCE_SCAN_H
#define SHORE_CORE_SOURCE_SCAN_H

#include <shore/builtin/services.h>

/* As shore_core's `scan`. */
shore_status scan_cells(const shore_core *core, const shore_excerpt *excerpt, shore_cells_visitor *visit,
                        void *context);

#endif
