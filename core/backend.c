/* One backend, and the gate for all calls to it. */
#include "backend.h"

#include <sys/param.h>

#include "clock.h"
#include "idle.h"

/* The low bits of a file's number count the pieces of an extent. */
#define MOST_PIECES (UINT64_C(1) << 24)

static bool is_remote(const struct backend *backend)
{
    return backend->descriptor.kind == SHORE_BACKEND_REMOTE;
}

/* Takes the result of a callback on its way out of the gate. */
static shore_status leave(struct backend *backend, shore_status status)
{
    instance_leave(&backend->instance);
    if (!is_remote(backend))
        return status;

    idle_end();
    backend->failed_at = status == SHORE_OK || status == SHORE_DAMAGED || status == SHORE_NOT_FOUND ? 0 : clock_now();
    return status == SHORE_OK ? SHORE_OK : fail(status, "the backend \"%s\": %s", backend->name, error_message());
}

static shore_status enter(struct backend *backend)
{
    shore_status status = instance_enter(&backend->instance);

    if (status == SHORE_OK && is_remote(backend))
        idle_begin();
    return status;
}

#define CALL(backend, callback, ...)                                                                                 \
    __extension__({                                                                                                  \
        shore_status entered = enter(backend);                                                                       \
        entered == SHORE_OK ? leave(backend, (backend)->descriptor.callback((backend)->instance.state, __VA_ARGS__)) \
                            : entered;                                                                               \
    })

/* The file of the piece that has the byte at `offset` of an extent. */
static shore_locator piece_at(const struct backend *backend, const shore_locator *locator, uint64_t offset)
{
    uint64_t largest = backend->descriptor.largest_file;

    return (shore_locator){locator->writer, locator->file + offset / largest, 0,
                           MIN(largest, locator->size - (offset - offset % largest))};
}

shore_status backend_attach(struct backend *backend, const char *identity, bool create)
{
    return backend->descriptor.attach ? CALL(backend, attach, identity, create) : SHORE_OK;
}

static shore_status write_pieces(struct backend *backend, const shore_payload *whole, shore_locator *locator)
{
    uint64_t largest = backend->descriptor.largest_file;
    shore_status status = SHORE_OK;

    if (whole->size / largest >= MOST_PIECES)
        return fail(SHORE_TOO_LARGE, "a cell has more than 2^24 times the bytes that the backend takes at once");
    locator->file = backend->numbered++ * MOST_PIECES;

    for (uint64_t done = 0; status == SHORE_OK && done < whole->size; done += largest) {
        shore_locator piece = piece_at(backend, locator, done);
        shore_payload part = {(const char *)whole->data + done, piece.size, whole->durable, piece.size, {SHORE_UINT8}};

        status = CALL(backend, write, piece.size == whole->size ? whole : &part, &piece);
    }
    return status;
}

shore_status backend_write(struct backend *backend, uint64_t writer, const shore_payload *payload,
                           shore_locator *locator)
{
    *locator = (shore_locator){.writer = writer, .size = payload->size};
    return backend->descriptor.largest_file ? write_pieces(backend, payload, locator)
                                            : CALL(backend, write, payload, locator);
}

shore_status backend_read(struct backend *backend, const shore_locator *locator, uint64_t offset, void *buffer,
                          size_t size)
{
    uint64_t largest = backend->descriptor.largest_file;
    shore_status status = SHORE_OK;

    if (largest == 0)
        return CALL(backend, read, locator, offset, buffer, size);

    for (uint64_t done = 0, length; status == SHORE_OK && done < size; done += length) {
        shore_locator piece = piece_at(backend, locator, offset + done);
        uint64_t within = (offset + done) % largest;

        length = MIN(size - done, largest - within);
        status = CALL(backend, read, &piece, within, (char *)buffer + done, length);
    }
    return status;
}

shore_status backend_remove(struct backend *backend, const shore_locator *locator)
{
    uint64_t largest = backend->descriptor.largest_file;
    shore_status status = SHORE_OK;

    if (largest == 0)
        return CALL(backend, remove, locator);

    uint64_t end = howmany(locator->offset + locator->size, largest);
    for (uint64_t piece = howmany(locator->offset, largest); status == SHORE_OK && piece < end; piece++)
        status = CALL(backend, remove, (&(shore_locator){locator->writer, locator->file + piece, 0, SHORE_TO_END}));
    return status;
}

struct listing {
    uint64_t largest;
    backend_visitor *visit;
    void *context;
};

static shore_status visit_file(void *context, uint64_t writer, uint64_t file)
{
    const struct listing *listing = context;
    uint64_t piece = file % MOST_PIECES;

    if (listing->largest == 0)
        return listing->visit(listing->context, &(shore_locator){writer, file, 0, SHORE_TO_END});
    return listing->visit(listing->context,
                          &(shore_locator){writer, file - piece, piece * listing->largest, listing->largest});
}

shore_status backend_list(struct backend *backend, backend_visitor *visit, void *context)
{
    struct listing listing = {backend->descriptor.largest_file, visit, context};

    return CALL(backend, list, visit_file, &listing);
}

shore_status backend_sync(struct backend *backend, const shore_locator *locator)
{
    uint64_t largest = backend->descriptor.largest_file;
    shore_status status = SHORE_OK;

    if (!backend->descriptor.sync)
        return SHORE_OK;
    if (largest == 0)
        return CALL(backend, sync, locator);

    for (uint64_t done = 0; status == SHORE_OK && done < locator->size; done += largest) {
        shore_locator piece = piece_at(backend, locator, done);
        status = CALL(backend, sync, &piece);
    }
    return status;
}

void backend_release(struct backend *backend, uint64_t writer)
{
    if (backend->descriptor.release && instance_enter(&backend->instance) == SHORE_OK) {
        backend->descriptor.release(backend->instance.state, writer);
        instance_leave(&backend->instance);
    }
}

shore_status backend_examine(struct backend *backend, char *detail, size_t size)
{
    return backend->descriptor.examine ? CALL(backend, examine, detail, size) : SHORE_OK;
}

shore_status backend_publish(struct backend *backend, const char *name, const shore_mapped_column *columns,
                             size_t count, char *path, size_t size)
{
    if (!backend->descriptor.publish)
        return fail(SHORE_UNSUPPORTED, "the backend \"%s\" cannot publish", backend->name);
    return CALL(backend, publish, name, columns, count, path, size);
}

bool backend_is_durable(const struct backend *backend, bool wish)
{
    return backend->descriptor.kind != SHORE_BACKEND_VOLATILE && (wish || !backend->descriptor.sync);
}
