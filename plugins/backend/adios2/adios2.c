/* The adios2 backend: each segment is a BP5 file, and each extent a step of it with one typed variable.
 *
 * ADIOS2 writes, but does not read: its reader sees new steps only when it is opened again, and hangs on a file that is
 * cut short. A step's cells lie together in the data file, so they are read from there. Appending to a file after a
 * kill can ruin it, and a segment is never opened twice.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../../common/segments/appender.h"
#include "process.h"
#include "protocol.h"

enum {
    MOST_PADDING = 64,
    SAMPLE_SIZE = 256
};

struct steps {
    struct segment segment; /* first */
    struct child process;
    int file;    /* with the cells */
    bool listed; /* its names are on the disk */
};

static shore_status fail_on(const struct segment *segment, int number, const char *action)
{
    return directory_fail(segment->directory, number, action, &segment->name);
}

static shore_status blame(const struct segment *segment, shore_status status)
{
    const struct directory *directory = segment->directory;

    return directory->host->fail(status, "cannot write %s/%s: %s", directory->path,
                                 name_segment(directory, &segment->name).text, directory->host->error());
}

static shore_status create(struct segment *segment, const shore_payload *payload, uint64_t earlier)
{
    struct steps *steps = (struct steps *)segment;
    const struct directory *directory = segment->directory;
    segment_name name = name_segment(directory, &segment->name);
    char path[PATH_MAX + sizeof name];

    (void)payload;
    (void)earlier;
    if (mkdirat(directory->file, name.text, 0777) != 0)
        return errno == EEXIST ? SHORE_EXISTS : fail_on(segment, errno, "create");

    snprintf(path, sizeof path, "%s/%s", directory->path, name.text);
    shore_status status = process_start(&steps->process, directory->host, path);
    if (status == SHORE_OK) {
        steps->file = openat(directory->file, name_cells(directory, &segment->name).text, O_RDWR | O_CLOEXEC);
        status = steps->file >= 0 ? SHORE_OK : fail_on(segment, errno, "open");
    } else {
        blame(segment, status);
    }
    if (status != SHORE_OK)
        process_end(&steps->process);
    return status;
}

static bool has_bytes(int file, uint64_t offset, const char *bytes, size_t size)
{
    char found[SAMPLE_SIZE];

    return pread(file, found, size, (off_t)offset) == (ssize_t)size && memcmp(found, bytes, size) == 0;
}

/* Another version of ADIOS2 might lay its steps out differently, and must then fail the put, not a later get. */
static shore_status locate(struct steps *steps, const shore_payload *payload, shore_locator *locator)
{
    struct segment *segment = &steps->segment;
    uint64_t end = (uint64_t)lseek(steps->file, 0, SEEK_END);
    size_t sample = MIN(payload->size, SAMPLE_SIZE);
    uint64_t tail = payload->size - sample;

    locator->offset = segment->used;
    locator->size = end - segment->used;
    segment->used = end;
    if (locator->size - payload->size <= MOST_PADDING &&
        has_bytes(steps->file, locator->offset, payload->data, sample) &&
        has_bytes(steps->file, locator->offset + tail, (const char *)payload->data + tail, sample))
        return SHORE_OK;
    return blame(segment,
                 segment->directory->host->fail(SHORE_UNSUPPORTED, "this ADIOS2 does not lay steps out as 2.12 does"));
}

/* SHORE needs only the cells. ADIOS2's own index is synced with the first of them, and when the segment is closed. */
static shore_status make_durable(struct steps *steps)
{
    const struct segment *segment = &steps->segment;

    if (steps->listed)
        return fdatasync(steps->file) == 0 ? SHORE_OK : fail_on(segment, errno, "sync");
    steps->listed = true;
    return segment_sync_inner(segment->directory, &segment->name);
}

static shore_status append(struct segment *segment, const shore_payload *payload, shore_locator *locator)
{
    struct steps *steps = (struct steps *)segment;

    if (directory_room(segment->directory) < payload->size)
        return fail_on(segment, ENOSPC, "extend");
    if (segment->used + payload->size > appender_limit(segment->directory))
        return fail_on(segment, EFBIG, "extend");

    /* A write into allocated blocks is faster. If this fails, the write will tell whether it matters. */
    fallocate(steps->file, FALLOC_FL_KEEP_SIZE, (off_t)segment->used, (off_t)payload->size);
    shore_status status = process_write(&steps->process, payload);
    if (status != SHORE_OK)
        return blame(segment, status);
    status = locate(steps, payload, locator);
    return status == SHORE_OK && payload->durable ? make_durable(steps) : status;
}

static void close_steps(struct segment *segment)
{
    struct steps *steps = (struct steps *)segment;

    process_end(&steps->process);
    close(steps->file);
    if (steps->listed)
        segment_sync_inner(segment->directory, &segment->name);
}

static const struct segment_kind bp5_segments = {
    .form = {".bp", CELLS_FILE, .keeps_length = true},
    .size = sizeof(struct steps),
    .create = create,
    .append = append,
    .close = close_steps,
};

static shore_status adios2_open(const shore_host *host, json_t *config, void **instance)
{
    return segments_open(host, config, &bp5_segments, instance);
}

/* With no path the worker only shows that it can start. */
static shore_status adios2_examine(void *instance, char *detail, size_t size)
{
    struct child process;

    shore_status status = process_start(&process, ((struct segments *)instance)->directory.host, NULL);
    process_end(&process);
    return status == SHORE_OK ? segments_examine(instance, detail, size) : status;
}

SHORE_EXPORT const shore_backend shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(backend, "adios2"), .open = adios2_open, .close = segments_close},
    SEGMENT_CALLBACKS,
    .examine = adios2_examine,
};
