/* A backend keeps the bytes of extents. It knows nothing of rows, slices, checksums or what is committed. */
#ifndef SHORE_BACKEND_H
#define SHORE_BACKEND_H

#include <shore/extent.h>

/* As the size in a locator: through the end of the file. */
#define SHORE_TO_END UINT64_MAX

/* What a backend is given to write. Only a backend that stores typed arrays needs the last two fields. */
typedef struct {
    const void *data;
    uint64_t size;
    uint64_t writer;
    uint64_t identity; /* a backend that keeps each extent apart may use it as the file's number */
    bool durable;      /* return only when the bytes would survive power loss */
    uint64_t rows;
    shore_layout layout;
} shore_payload;

typedef shore_status shore_file_visitor(void *context, uint64_t writer, uint64_t file);

typedef struct {
    shore_plugin plugin;

    /* Stores the bytes where no extent has ever been, and sets the locator's file, offset and size. On success they
     * survive the end of this process. */
    shore_status (*write)(void *instance, const shore_payload *payload, shore_locator *locator);

    /* Reads `size` bytes from `offset` within an extent. SHORE_DAMAGED means that they are gone for good. */
    shore_status (*read)(void *instance, const shore_locator *locator, uint64_t offset, void *buffer, size_t size);

    /* Frees a range of a file as far as that is possible, and the file itself if the range is from 0 to SHORE_TO_END.
     * What is already gone is no failure. */
    shore_status (*remove)(void *instance, const shore_locator *locator);

    /* Visits every file, and stops at the visitor's first failure. The visitor does not call the backend. */
    shore_status (*list)(void *instance, shore_file_visitor *visit, void *context);

    /* Optional, if writes are always durable: makes the locator's file durable, whichever process wrote it. */
    shore_status (*sync)(void *instance, const shore_locator *locator);

    /* Optional: nothing more will be written under this lease. */
    void (*release)(void *instance, uint64_t writer);

    /* Optional: tells whether the backend can be written now, with one line for `shore doctor`. */
    shore_status (*examine)(void *instance, char *detail, size_t size);

    /* Optional: finds the storage, after `open` and before any callback but `list`. If it is not there, the result is
     * SHORE_NOT_FOUND, or with `create` it is made. Storage that is merely away must not pass for empty, or its cells
     * would be taken for lost. */
    shore_status (*attach)(void *instance, bool create);
} shore_backend;

#endif
