/* Segments that are nothing but extents, one after the other. */
#ifndef SHORE_SEGMENTS_PLAIN_H
#define SHORE_SEGMENTS_PLAIN_H

#include "segments.h"

extern const struct segment_kind plain_segments;

#endif
