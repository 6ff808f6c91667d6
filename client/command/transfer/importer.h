/* Runs a format plugin's import into a draft object. */
#ifndef SHORE_COMMAND_IMPORTER_H
#define SHORE_COMMAND_IMPORTER_H

#include <shore.h>

#include "source.h"

/* The caller publishes the draft `doid`. *columns is how many it has, with those of its sub-objects. */
shore_status importer_run(const struct source *source, shore_t *store, const char *doid, size_t *columns);

#endif
