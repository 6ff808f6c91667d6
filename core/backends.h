/* A store's configured backends, each of which is made ready when it is first needed. Thread-safe. */
#ifndef SHORE_CORE_BACKENDS_H
#define SHORE_CORE_BACKENDS_H

#include "backend.h"
#include "config.h"

struct backends {
    const struct config *config;
    const shore_host *host;
    const shore_core *core; /* NULL until the catalogue is open */
    struct backend *all;
    size_t count;
    bool automatic; /* the default is "auto", and so the first stands in where nothing chooses */
    const char *default_name;
};

/* Opens the default backend and those that a user has configured, so that a fault in their configuration fails the
 * call. One whose plugin cannot be loaded is logged and left out. Whatever the result, the caller calls backends_close.
 */
shore_status backends_open(struct backends *backends, const struct config *config, const shore_host *host);
void backends_close(struct backends *backends);

/* Whether a local backend has files, before there is a catalogue. */
shore_status backends_have_files(struct backends *backends, bool *found);

/* Tells the catalogue of them, and has the local ones among those that are open find their storage. */
shore_status backends_attach(struct backends *backends, const shore_core *core);

/* NULL if there is none of that name. */
struct backend *backends_named(const struct backends *backends, const char *name);

/* Finds a backend, by default the default, and opens its plugin. */
shore_status backends_load(const struct backends *backends, const char *name, struct backend **backend);

/* The same, and makes it ready. Its storage is created only if the catalogue has no
 * extent there. After a failure a local one is left out for good, and any other is tried again by the next call. */
shore_status backends_find(const struct backends *backends, const char *name, struct backend **backend);

/* Whether it can be written now, with a line that says more. */
shore_status backends_examine(const struct backends *backends, struct backend *backend, char *detail, size_t size);

#endif
