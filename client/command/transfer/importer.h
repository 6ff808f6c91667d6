/* Runs a format plugin's import into a draft object. */
#ifndef SHORE_COMMAND_TRANSFER_IMPORTER_H
#define SHORE_COMMAND_TRANSFER_IMPORTER_H

#include "array/sink.h"
#include "source.h"

/* The caller publishes the draft `doid`. *columns is how many it has, with those of its sub-objects. A directory needs
 * a sink without a relay, and no steps. `steps` has the options `process`, `on_put` and `on_get` for all columns, or is
 * NULL. */
shore_status importer_run(const struct source *source, struct sink *sink, const char *doid, json_t *steps,
                          size_t *columns);

/* A new `source` for the provenance. */
json_t *importer_source(const char *file);

/* Moves a draft to its public name, durably. Takes over the further options of the move. */
shore_status importer_publish(shore_t *store, const char *draft, const char *doid, json_t *options);

#endif
