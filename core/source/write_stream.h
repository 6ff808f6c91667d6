/* Writes cells from a stream, a piece at a time. */
#ifndef SHORE_CORE_SOURCE_WRITE_STREAM_H
#define SHORE_CORE_SOURCE_WRITE_STREAM_H

#include <shore/builtin/services.h>

/* As shore_core's `write_stream`. */
shore_status write_stream(const shore_core *core, shore_writing *writing, const shore_cells *cells,
                          const shore_range *box, const shore_run *runs, size_t count, shore_stream *stream);

#endif
