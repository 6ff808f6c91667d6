/* A segment that this process writes with pwrite.
 *
 * Room is allocated well ahead: a write into allocated blocks is a third faster, and its sync need not wait for the
 * file system's journal to record a new length.
 */
#include "appender.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#define LEAST_AHEAD SHORE_KIB(64)
#define MOST_AHEAD SHORE_MIB(32)

static shore_status fail_on(const struct appender *appender, int number, const char *action)
{
    return directory_fail(appender->segment.directory, number, action, &appender->segment.name);
}

static off_t place(const struct appender *appender, uint64_t offset)
{
    return (off_t)(appender->segment.directory->form->header_size + offset);
}

shore_status appender_create(struct appender *appender, uint64_t capacity)
{
    const struct directory *directory = appender->segment.directory;

    appender->capacity = capacity;
    appender->file = openat(directory->file, name_segment(directory, &appender->segment.name).text,
                            O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (appender->file >= 0)
        return SHORE_OK;
    return errno == EEXIST ? SHORE_EXISTS : fail_on(appender, errno, "create");
}

void appender_close(struct segment *segment)
{
    const struct appender *appender = (struct appender *)segment;
    const shore_host *host = segment->directory->host;

    if (directory_free_range(segment->directory, appender->file, segment->used, SHORE_TO_END) != 0)
        host->log(host, SHORE_LOG_INFO, "a segment keeps its unused room");
    close(appender->file);
}

uint64_t appender_limit(const struct directory *directory)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};

    getrlimit(RLIMIT_FSIZE, &limit);
    return MAX(limit.rlim_cur, directory->form->header_size) - directory->form->header_size;
}

shore_status appender_allocate(struct appender *appender, uint64_t end)
{
    const struct directory *directory = appender->segment.directory;

    if (end <= appender->allocated)
        return SHORE_OK;

    uint64_t needed = end - appender->allocated;
    uint64_t room = directory_room(directory);
    uint64_t limit = MIN(appender_limit(directory), appender->capacity);
    if (end > limit || needed > room)
        return fail_on(appender, needed > room ? ENOSPC : EFBIG, "extend");

    /* Many writers share the last of a disk. */
    uint64_t ahead = MIN(MIN(MAX(end / 2, LEAST_AHEAD), MOST_AHEAD), MIN((room - needed) / 64, limit - end));

    /* If this fails, for want of support or of quota, the write itself will tell whether it matters. */
    bool done = fallocate(appender->file, 0, place(appender, appender->allocated), (off_t)(needed + ahead)) == 0;
    appender->allocated = done || errno == EOPNOTSUPP ? end + ahead : end;

    /* Another writer may have taken the same room meanwhile. */
    if (directory->capacity && directory_use(directory) > directory->capacity)
        return fail_on(appender, ENOSPC, "extend");
    return SHORE_OK;
}

shore_status appender_write(const struct appender *appender, const void *data, uint64_t size, uint64_t offset)
{
    for (uint64_t done = 0; done < size;) {
        ssize_t written =
            pwrite(appender->file, (const char *)data + done, size - done, place(appender, offset + done));
        if (written < 0 && errno != EINTR)
            return fail_on(appender, errno, "write");
        done += (uint64_t)MAX(written, 0);
    }
    return SHORE_OK;
}

shore_status appender_write_payload(const struct appender *appender, const shore_payload *payload, uint64_t offset)
{
    shore_status status = SHORE_OK;

    for (uint64_t done = 0, length; status == SHORE_OK && done < payload->size; done += length) {
        length = payload_step(payload, done, payload->size, (uint64_t)place(appender, offset + done));
        status = appender_write(appender, (const char *)payload->data + done, length, offset + done);
    }
    return status;
}

shore_status appender_finish(struct appender *appender, uint64_t end, bool durable)
{
    if (durable &&
        (fdatasync(appender->file) != 0 || (!appender->listed && fsync(appender->segment.directory->file) != 0)))
        return fail_on(appender, errno, "sync");
    appender->listed |= durable;
    appender->segment.used = end;
    return SHORE_OK;
}
