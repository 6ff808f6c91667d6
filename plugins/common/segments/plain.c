/* Segments that are nothing but extents, one after the other.
 *
 * Large durable extents go round the page cache, which halves the time to the disk. They have segments of their own,
 * since the kernel mixes the two kinds of write badly.
 */
#include "plain.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "appender.h"

/* An extent of this size or more has its blocks to itself, so that removing it frees them all. */
#define ALIGNED_SIZE SHORE_KIB(16)
#define BLOCK SHORE_KIB(4)

#define LEAST_DIRECT SHORE_KIB(256)
#define STAGING_SIZE SHORE_MIB(4)

struct plain {
    struct appender appender; /* first */
    char *staging;            /* aligned memory for direct I/O; NULL if writes go through the page cache */
};

static bool goes_direct(const shore_payload *payload)
{
    return payload->durable && payload->size >= LEAST_DIRECT;
}

static shore_status create(struct segment *segment, const shore_payload *payload, uint64_t earlier)
{
    struct plain *plain = (struct plain *)segment;

    (void)earlier;
    if (goes_direct(payload) && !(plain->staging = aligned_alloc(STAGING_SIZE, STAGING_SIZE)))
        return segment->directory->host->fail(SHORE_NO_MEMORY, "out of memory");

    shore_status status = appender_create(&plain->appender, UINT64_MAX);
    if (status != SHORE_OK) {
        free(plain->staging);
        return status;
    }

    /* Both are only for speed, so a system may refuse them. */
    if (plain->staging) {
        madvise(plain->staging, STAGING_SIZE, MADV_HUGEPAGE);
        fcntl(plain->appender.file, F_SETFL, O_DIRECT);
    }
    return SHORE_OK;
}

static bool suits(const struct segment *segment, const shore_payload *payload)
{
    return (((const struct plain *)segment)->staging != NULL) == goes_direct(payload);
}

static void close_plain(struct segment *segment)
{
    appender_close(segment);
    free(((struct plain *)segment)->staging);
}

/* Direct I/O takes whole blocks, from aligned memory. */
static shore_status write_staged(const struct plain *plain, const shore_payload *payload, uint64_t offset)
{
    shore_status status = SHORE_OK;

    for (uint64_t done = 0; status == SHORE_OK && done < payload->size; done += STAGING_SIZE) {
        uint64_t length = MIN(payload->size - done, STAGING_SIZE);
        uint64_t padded = roundup(length, BLOCK);

        payload_copy(payload, done, length, plain->staging);
        memset(plain->staging + length, 0, padded - length);
        status = appender_write(&plain->appender, plain->staging, padded, offset + done);
    }
    return status;
}

static shore_status append(struct segment *segment, const shore_payload *payload, shore_locator *locator)
{
    struct plain *plain = (struct plain *)segment;
    uint64_t alignment = payload->size >= ALIGNED_SIZE ? BLOCK : 1;

    locator->offset = roundup(segment->used, alignment);
    locator->size = roundup(payload->size, alignment);
    uint64_t end = locator->offset + locator->size;

    shore_status status = appender_allocate(&plain->appender, end);
    if (status == SHORE_OK)
        status = plain->staging ? write_staged(plain, payload, locator->offset)
                                : appender_write_payload(&plain->appender, payload, locator->offset);
    return status == SHORE_OK ? appender_finish(&plain->appender, end, payload->durable) : status;
}

const struct segment_kind plain_segments = {
    .form = {".seg", ""},
    .size = sizeof(struct plain),
    .create = create,
    .suits = suits,
    .append = append,
    .close = close_plain,
};
