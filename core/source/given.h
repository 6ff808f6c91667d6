/* The cells of a put as a source. */
#ifndef SHORE_CORE_SOURCE_GIVEN_H
#define SHORE_CORE_SOURCE_GIVEN_H

#include <shore/builtin/services.h>

/* As shore_core's `open_given`. */
shore_status given_open(shore_arena *arena, const shore_cells *cells, uint64_t rows, shore_stream *stream,
                        const shore_source **source);

#endif
