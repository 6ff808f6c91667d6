/* Reads bytes of one extent, and verifies every block that they touch. */
#ifndef SHORE_CORE_EXTENT_READER_H
#define SHORE_CORE_EXTENT_READER_H

#include "../store.h"

/* For one thread. */
struct reader {
    const struct store *store;
    const shore_extent *extent;
    struct backend *backend;      /* that of the extent's copy, until that fails */
    const shore_locator *locator; /* in it */
    uint64_t horizon;             /* the caller will want most bytes up to here, so they may be read early; 0 if not */
    uint64_t bytes_read;
    uint64_t failed_offset; /* the bytes that the last failure was about */
    uint64_t failed_size;
    char *window; /* verified blocks, for requests that do not cover whole ones */
    uint64_t window_capacity;
    uint64_t window_offset;
    uint64_t window_size;
};

/* After a failure, reader_close has nothing to do. */
shore_status reader_open(struct reader *reader, const struct store *store, const shore_extent *extent);
void reader_close(struct reader *reader);

/* The most that a reader asks of a backend at once. */
uint64_t reader_chunk_size(const struct backend *backend);

shore_status reader_fetch(struct reader *reader, uint64_t offset, void *target, uint64_t size);

/* Points at bytes, which stay there until the reader's next call. */
shore_status reader_show(struct reader *reader, uint64_t offset, uint64_t size, const char **bytes);

/* As shore_core's `read_index`. */
shore_status reader_fetch_index(const shore_core *core, const shore_extent *extent, uint64_t offset, void *buffer,
                                size_t size, _Atomic uint64_t *bytes_read);

static inline shore_status reader_copy(struct reader *reader, uint64_t offset, void *target, uint64_t size)
{
    if (!reader->window || offset < reader->window_offset ||
        offset + size > reader->window_offset + reader->window_size)
        return reader_fetch(reader, offset, target, size);
    memcpy(target, reader->window + (offset - reader->window_offset), size);
    return SHORE_OK;
}

/* The rows of the extent that the last failure touches. */
shore_run reader_failed_rows(const struct reader *reader);

#endif
