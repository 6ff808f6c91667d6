/* A segment that is being written.
 *
 * Room is allocated well ahead: a write into allocated blocks is a third faster, and its sync need not wait for the
 * file system's journal to record a new length. Large durable extents go round the page cache, which halves the time to
 * the disk. They have segments of their own, since the kernel mixes the two kinds of write badly.
 */
#include "segment.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#define FULL_SIZE SHORE_MIB(1024)
#define LEAST_AHEAD SHORE_KIB(64)
#define MOST_AHEAD SHORE_MIB(32)

/* An extent of this size or more has its blocks to itself, so that removing it frees them all. */
#define ALIGNED_SIZE SHORE_KIB(16)
#define BLOCK SHORE_KIB(4)

#define LEAST_DIRECT SHORE_KIB(256)
#define STAGING_SIZE SHORE_MIB(4)

static shore_status fail_on(const struct segment *segment, int number, const char *action)
{
    return directory_fail(segment->directory, number, action, segment->writer, segment->number);
}

static bool goes_direct(const shore_payload *payload)
{
    return payload->durable && payload->size >= LEAST_DIRECT;
}

static void destroy(struct segment *segment)
{
    if (segment)
        free(segment->staging);
    free(segment);
}

shore_status segment_create(const struct directory *directory, const shore_payload *payload, uint64_t number,
                            struct segment **created)
{
    struct segment *segment = calloc(1, sizeof *segment);

    if (segment && goes_direct(payload))
        segment->staging = aligned_alloc(STAGING_SIZE, STAGING_SIZE);
    if (!segment || (goes_direct(payload) && !segment->staging)) {
        destroy(segment);
        return directory->host->fail(SHORE_NO_MEMORY, "out of memory");
    }

    segment->directory = directory;
    segment->writer = payload->writer;
    segment->number = number;
    segment->file = openat(directory->file, name_segment(payload->writer, number).text,
                           O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (segment->file < 0) {
        shore_status status = errno == EEXIST ? SHORE_EXISTS : fail_on(segment, errno, "create");
        destroy(segment);
        return status;
    }

    /* Both are only for speed, so a system may refuse them. */
    if (segment->staging) {
        madvise(segment->staging, STAGING_SIZE, MADV_HUGEPAGE);
        fcntl(segment->file, F_SETFL, O_DIRECT);
    }
    *created = segment;
    return SHORE_OK;
}

bool segment_suits(const struct segment *segment, const shore_payload *payload)
{
    return (segment->staging != NULL) == goes_direct(payload);
}

void segment_close(struct segment *segment)
{
    if (ftruncate(segment->file, (off_t)segment->used) != 0)
        segment->directory->host->log(segment->directory->host, SHORE_LOG_INFO, "a segment keeps its unused room");
    close(segment->file);
    destroy(segment);
}

bool segment_is_full(const struct segment *segment)
{
    return segment->used >= FULL_SIZE;
}

static shore_status allocate(struct segment *segment, uint64_t end)
{
    uint64_t needed = end - segment->allocated;
    uint64_t room = directory_room(segment->directory);
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};

    /* Going past the limit would raise SIGXFSZ. */
    getrlimit(RLIMIT_FSIZE, &limit);
    if (end > limit.rlim_cur || needed > room)
        return fail_on(segment, needed > room ? ENOSPC : EFBIG, "extend");

    /* Many writers share the last of a disk. */
    uint64_t ahead = MIN(MIN(MAX(end / 2, LEAST_AHEAD), MOST_AHEAD), MIN((room - needed) / 64, limit.rlim_cur - end));

    /* If this fails, for want of support or of quota, the write itself will tell whether it matters. */
    bool done = fallocate(segment->file, 0, (off_t)segment->allocated, (off_t)(needed + ahead)) == 0;
    segment->allocated = done || errno == EOPNOTSUPP ? end + ahead : end;
    return SHORE_OK;
}

static shore_status write_all(const struct segment *segment, const char *data, uint64_t size, uint64_t offset)
{
    for (uint64_t done = 0; done < size;) {
        ssize_t written = pwrite(segment->file, data + done, size - done, (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return fail_on(segment, errno, "write");
        done += (uint64_t)MAX(written, 0);
    }
    return SHORE_OK;
}

/* Direct I/O takes whole blocks, from aligned memory. */
static shore_status write_staged(const struct segment *segment, const char *data, uint64_t size, uint64_t offset)
{
    shore_status status = SHORE_OK;

    for (uint64_t done = 0; status == SHORE_OK && done < size; done += STAGING_SIZE) {
        uint64_t length = MIN(size - done, STAGING_SIZE);
        uint64_t padded = roundup(length, BLOCK);

        memcpy(segment->staging, data + done, length);
        memset(segment->staging + length, 0, padded - length);
        status = write_all(segment, segment->staging, padded, offset + done);
    }
    return status;
}

static shore_status make_durable(struct segment *segment)
{
    if (fdatasync(segment->file) != 0 || (!segment->listed && fsync(segment->directory->file) != 0))
        return fail_on(segment, errno, "sync");
    segment->listed = true;
    return SHORE_OK;
}

shore_status segment_append(struct segment *segment, const shore_payload *payload, shore_locator *locator)
{
    uint64_t alignment = payload->size >= ALIGNED_SIZE ? BLOCK : 1;

    locator->file = segment->number;
    locator->offset = roundup(segment->used, alignment);
    locator->size = roundup(payload->size, alignment);
    uint64_t end = locator->offset + locator->size;

    shore_status status = end > segment->allocated ? allocate(segment, end) : SHORE_OK;
    if (status == SHORE_OK)
        status = (segment->staging ? write_staged : write_all)(segment, payload->data, payload->size, locator->offset);
    if (status == SHORE_OK && payload->durable)
        status = make_durable(segment);
    if (status == SHORE_OK)
        segment->used = end;
    return status;
}
