/* Reads all of an extent, to find its damaged rows. */
#ifndef SHORE_CORE_EXTENT_VERIFY_H
#define SHORE_CORE_EXTENT_VERIFY_H

#include <shore/builtin/services.h>

/* As shore_core's `verify`. */
shore_status verify_extent(const shore_core *core, shore_arena *arena, const shore_extent *extent,
                           shore_damage **damage, size_t *count);

#endif
