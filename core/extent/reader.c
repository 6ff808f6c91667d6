/* Reads bytes of one extent, and verifies every block that they touch. */
#include "reader.h"

#include <inttypes.h>
#include <sys/param.h>

#include "checksum.h"
#include "split.h"
#include "tiling.h"

/* What is read at once stays in the core's own cache until it is verified. A round trip costs more than that saves. */
#define LOCAL_CHUNK_SIZE SHORE_KIB(512)
#define REMOTE_CHUNK_SIZE LARGEST_EXTENT
#define WINDOW_SIZE SHORE_KIB(96)
#define REMOTE_WINDOW_SIZE SHORE_MIB(2)

static shore_status turn_to(struct reader *reader, const char *name, const shore_locator *locator)
{
    struct backend *backend;

    shore_status status = backends_find(&reader->store->backends, name, &backend);
    if (status == SHORE_OK) {
        reader->backend = backend;
        reader->locator = locator;
    }
    return status;
}

shore_status reader_open(struct reader *reader, const struct store *store, const shore_extent *extent)
{
    *reader = (struct reader){store, extent, .failed_size = extent->size};
    if (extent->copy_backend && turn_to(reader, extent->copy_backend, &extent->copy) == SHORE_OK)
        return SHORE_OK;
    return turn_to(reader, extent->backend, &extent->locator);
}

uint64_t reader_chunk_size(const struct backend *backend)
{
    return backend->descriptor.kind == SHORE_BACKEND_REMOTE ? REMOTE_CHUNK_SIZE : LOCAL_CHUNK_SIZE;
}

void reader_close(struct reader *reader)
{
    free(reader->window);
}

/* As many whole blocks as fit in `size`, but at least one. */
static uint64_t in_blocks(const shore_extent *extent, uint64_t size)
{
    return MAX(size / extent->block_size, 1) * extent->block_size;
}

static shore_status verify_block(struct reader *reader, uint64_t offset, const char *bytes, uint64_t size)
{
    const shore_extent *extent = reader->extent;
    uint64_t block = offset / extent->block_size;

    if (checksum_block(extent->identity, block, bytes, size) == extent->checksums[block])
        return SHORE_OK;
    return fail(SHORE_DAMAGED,
                "wrong checksum at byte %" PRIu64 " of file %016" PRIx64 "-%" PRIu64 " in the backend \"%s\"",
                extent->locator.offset + offset, extent->locator.writer, extent->locator.file, extent->backend);
}

static shore_status read_verified(struct reader *reader, uint64_t offset, char *target, uint64_t size)
{
    const shore_extent *extent = reader->extent;

    reader->failed_offset = offset;
    reader->failed_size = size;
    shore_status status = backend_read(reader->backend, reader->locator, offset, target, size);

    /* Where bytes are gone, the blocks are read one by one, to tell which. */
    bool singly = status == SHORE_DAMAGED;
    if (singly)
        status = SHORE_OK;
    reader->bytes_read += size;

    for (uint64_t done = 0; status == SHORE_OK && done < size; done += extent->block_size) {
        uint64_t length = MIN(extent->block_size, size - done);

        reader->failed_offset = offset + done;
        reader->failed_size = length;
        if (singly)
            status = backend_read(reader->backend, reader->locator, offset + done, target + done, length);
        if (status == SHORE_OK)
            status = verify_block(reader, offset + done, target + done, length);
    }
    return status;
}

/* The range starts at a block, and ends at one or with the extent. */
static shore_status read_blocks(struct reader *reader, uint64_t offset, char *target, uint64_t size)
{
    const shore_extent *extent = reader->extent;

    shore_status status = read_verified(reader, offset, target, size);
    if (status == SHORE_OK || reader->locator == &extent->locator)
        return status;
    status = turn_to(reader, extent->backend, &extent->locator);
    return status == SHORE_OK ? read_verified(reader, offset, target, size) : status;
}

/* Loads the block with `offset`, and as many more as are wanted and fit. */
static shore_status load_window(struct reader *reader, uint64_t offset)
{
    const shore_extent *extent = reader->extent;
    bool remote = reader->backend->descriptor.kind == SHORE_BACKEND_REMOTE;
    uint64_t start = offset - offset % extent->block_size;
    uint64_t end = MIN(roundup(MAX(reader->horizon, offset + 1), extent->block_size), extent->size);

    if (!reader->window) {
        reader->window_capacity = MIN(in_blocks(extent, remote ? REMOTE_WINDOW_SIZE : WINDOW_SIZE), extent->size);
        reader->window = malloc(reader->window_capacity);
    }
    if (!reader->window)
        return fail_memory();

    uint64_t size = MIN(end - start, reader->window_capacity);
    shore_status status = read_blocks(reader, start, reader->window, size);
    reader->window_offset = start;
    reader->window_size = status == SHORE_OK ? size : 0;
    return status;
}

static shore_status fail_short(void)
{
    return fail(SHORE_DAMAGED, "an extent is shorter than its cells");
}

shore_status reader_fetch(struct reader *reader, uint64_t offset, void *target, uint64_t size)
{
    const shore_extent *extent = reader->extent;
    shore_status status = SHORE_OK;
    uint64_t end = offset + size;
    char *next = target;

    if (end > extent->size || end < offset)
        return fail_short();

    /* Whole blocks go straight to the target; only the ends pass through the window. */
    uint64_t whole_end = end == extent->size ? end : end - end % extent->block_size;
    while (status == SHORE_OK && offset < end) {
        uint64_t window_end = reader->window_offset + reader->window_size;
        uint64_t length = 0;

        if (reader->window && offset >= reader->window_offset && offset < window_end) {
            length = MIN(end, window_end) - offset;
            memcpy(next, reader->window + (offset - reader->window_offset), length);
        } else if (offset % extent->block_size == 0 && offset < whole_end) {
            length = MIN(whole_end - offset, in_blocks(extent, reader_chunk_size(reader->backend)));
            status = read_blocks(reader, offset, next, length);
        } else {
            status = load_window(reader, offset);
        }
        offset += length;
        next += length;
    }
    return status;
}

shore_status reader_show(struct reader *reader, uint64_t offset, uint64_t size, const char **bytes)
{
    const shore_extent *extent = reader->extent;
    uint64_t start = offset - offset % extent->block_size;
    uint64_t length = MIN(roundup(offset + size, extent->block_size), extent->size) - start;

    if (offset + size > extent->size || offset + size < offset)
        return fail_short();
    if (length > reader->window_capacity) {
        free(reader->window);
        reader->window = malloc(length);
        reader->window_capacity = reader->window ? length : 0;
    }
    if (!reader->window)
        return fail_memory();

    shore_status status = read_blocks(reader, start, reader->window, length);
    reader->window_offset = start;
    reader->window_size = status == SHORE_OK ? length : 0;
    *bytes = reader->window + (offset - start);
    return status;
}

shore_status reader_fetch_index(const shore_core *core, const shore_extent *extent, uint64_t offset, void *buffer,
                                size_t size, _Atomic uint64_t *bytes_read)
{
    struct reader reader;

    shore_status status = reader_open(&reader, store_of(core), extent);
    if (status == SHORE_OK)
        status = reader_fetch(&reader, extent->size - extent->index_size + offset, buffer, size);
    *bytes_read += reader.bytes_read;
    reader_close(&reader);
    return status;
}

shore_run reader_failed_rows(const struct reader *reader)
{
    const shore_extent *extent = reader->extent;

    if (extent->variable || reader->failed_offset + reader->failed_size > extent->size - extent->index_size)
        return (shore_run){0, extent->rows};
    if (extent->tiling.size > 0)
        return tiling_rows_at(extent, reader->failed_offset, reader->failed_size);

    uint64_t row_size = extent->raw_size / extent->rows;
    uint64_t first = reader->failed_offset / row_size;
    return (shore_run){first, howmany(reader->failed_offset + reader->failed_size, row_size) - first};
}
