/* One backend, and the gate for all calls to it. */
#ifndef SHORE_CORE_BACKEND_H
#define SHORE_CORE_BACKEND_H

#include <shore/builtin/services.h>

#include "error.h"
#include "instance.h"

#define LEAST_LARGEST_FILE SHORE_KIB(64)

enum backend_state {
    BACKEND_CONFIGURED,
    BACKEND_OPEN,
    BACKEND_READY, /* it has found its storage */
    BACKEND_LEFT_OUT,
};

struct backend {
    const char *name;
    json_t *settings;
    shore_backend descriptor;
    struct instance instance;
    _Atomic enum backend_state state;
    pthread_mutex_t mutex; /* for making it ready */
    _Atomic unsigned attempts;
    struct failure failure;    /* of the last attempt */
    _Atomic double failed_at;  /* when its server last failed a call, or 0 if it has served one since */
    _Atomic uint64_t numbered; /* the extents that the gate has given files */
    struct shore_lease *lease; /* the one that new extents are written under, or NULL */
};

/* `file` is a whole file or, with `largest_file`, a piece's range in the file that the catalogue knows. */
typedef shore_status backend_visitor(void *context, const shore_locator *file);

/* These call the callbacks of <shore/backend.h>, and stand in for the optional ones. Above them, an extent that was cut
 * into pieces has one file, from which a range takes the pieces that start in it. */
shore_status backend_attach(struct backend *backend, const char *identity, bool create);
shore_status backend_write(struct backend *backend, uint64_t writer, const shore_payload *payload,
                           shore_locator *locator);
shore_status backend_read(struct backend *backend, const shore_locator *locator, uint64_t offset, void *buffer,
                          size_t size);
shore_status backend_remove(struct backend *backend, const shore_locator *locator);
shore_status backend_list(struct backend *backend, backend_visitor *visit, void *context);
shore_status backend_sync(struct backend *backend, const shore_locator *locator);
void backend_release(struct backend *backend, uint64_t writer);
shore_status backend_examine(struct backend *backend, char *detail, size_t size);
shore_status backend_publish(struct backend *backend, const char *name, const shore_mapped_column *columns,
                             size_t count, char *path, size_t size);

/* Whether what is written with this wish will be on the disk when the write returns. */
bool backend_is_durable(const struct backend *backend, bool wish);

#endif
