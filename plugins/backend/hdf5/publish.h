/* Writes a file of virtual datasets, which show columns by pointing into segments. */
#ifndef SHORE_HDF5_PUBLISH_H
#define SHORE_HDF5_PUBLISH_H

#include "../../common/segments/directory.h"

/* As `publish` in <shore/backend.h>. */
shore_status publish_columns(const struct directory *directory, const char *name, const shore_mapped_column *columns,
                             size_t count, char *path, size_t size);

#endif
