/* Reads cells into a stream, a piece at a time. */
#ifndef SHORE_CORE_EXTENT_READ_STREAM_H
#define SHORE_CORE_EXTENT_READ_STREAM_H

#include <shore/stage.h>

/* As shore_core's `read_stream`. */
shore_status read_stream(const shore_core *core, const shore_view *view, const shore_range *box,
                         const shore_element *fill, shore_cells *cells, shore_stream *stream, uint64_t *bytes_read);

#endif
