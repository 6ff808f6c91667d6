/* Makes a source the result of a get. */
#ifndef SHORE_CORE_SOURCE_DELIVER_H
#define SHORE_CORE_SOURCE_DELIVER_H

#include <shore/builtin/services.h>

/* As shore_core's `deliver`. */
shore_status deliver(const shore_core *core, const shore_source *source, shore_cells *cells, shore_stream *stream);

#endif
