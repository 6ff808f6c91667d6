/* Writes cells from a source as new extents, a bounded part at a time. */
#ifndef SHORE_CORE_SOURCE_WRITE_SOURCE_H
#define SHORE_CORE_SOURCE_WRITE_SOURCE_H

#include <shore/builtin/services.h>

/* As shore_core's `write_source`. */
shore_status write_source(const shore_core *core, shore_writing *writing, const shore_source *source,
                          const shore_range *region, const shore_range *box, const shore_run *runs);

#endif
