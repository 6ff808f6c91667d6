/* A store's configured backends, and the one gate for calls to them. */
#ifndef SHORE_CORE_BACKENDS_H
#define SHORE_CORE_BACKENDS_H

#include <shore/stage.h>

#include "config.h"
#include "error.h"
#include "instance.h"

struct backend {
    const char *name;
    shore_backend descriptor;
    struct instance instance;
    struct failure unavailable; /* why it is left out, if it is */
};

struct backends {
    struct backend *all;
    size_t count;
    const char *default_name;
};

/* A backend whose plugin cannot be loaded, or cannot reach its storage, is logged and left out. A fault in its
 * configuration fails the call. Whatever the result, the caller calls backends_close. */
shore_status backends_open(struct backends *backends, const struct config *config, const shore_host *host);
void backends_close(struct backends *backends);

/* Has each backend find its storage, and tells the catalogue which did. Storage is created only if the catalogue has no
 * extent there; else the backend is left out. */
shore_status backends_attach(struct backends *backends, const struct config *config, const shore_host *host,
                             const shore_core *core);

/* A NULL name finds the default. */
shore_status backends_find(const struct backends *backends, const char *name, struct backend **backend);

/* These call the callbacks of <shore/backend.h>, and stand in for the optional ones. */
shore_status backend_write(struct backend *backend, const shore_payload *payload, shore_locator *locator);
shore_status backend_read(struct backend *backend, const shore_locator *locator, uint64_t offset, void *buffer,
                          size_t size);
shore_status backend_remove(struct backend *backend, const shore_locator *locator);
shore_status backend_list(struct backend *backend, shore_file_visitor *visit, void *context);
shore_status backend_sync(struct backend *backend, const shore_locator *locator);
void backend_release(struct backend *backend, uint64_t writer);
shore_status backend_examine(struct backend *backend, char *detail, size_t size);

#endif
