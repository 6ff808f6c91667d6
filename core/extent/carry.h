/* Takes the bytes of extents to another backend as they are, so that their checksums and placements stay. */
#ifndef SHORE_CORE_EXTENT_CARRY_H
#define SHORE_CORE_EXTENT_CARRY_H

#include <shore/builtin/services.h>

/* As shore_core's `carry` and `sync_carried`. */
shore_status carry_extent(const shore_core *core, shore_writing *writing, const shore_extent *extent,
                          shore_datatype datatype);
shore_status carry_sync(const shore_core *core, shore_writing *writing);

#endif
