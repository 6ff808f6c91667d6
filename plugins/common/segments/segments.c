/* A backend that packs extents into large files, called segments. */
#include "segments.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "../read_fully.h"
#include "../settings.h"

enum {
    MOST_IDLE = 64
};

void segments_init(struct segments *segments, const shore_host *host, const struct segment_kind *kind)
{
    *segments = (struct segments){kind, {host, &kind->form, .file = -1}, .mutex = PTHREAD_MUTEX_INITIALIZER};
    open_files_init(&segments->readable, &segments->directory);
}

void segments_close(void *instance)
{
    struct segments *segments = instance;

    open_files_close(&segments->readable);
    directory_close(&segments->directory);
    free(segments);
}

shore_status segments_open(const shore_host *host, json_t *config, const struct segment_kind *kind, void **instance)
{
    const char *path = json_string_value(json_object_get(config, "name"));

    shore_status status = shore_check_keys(host, config, (const char *[]){"plugin", "name", "path", NULL});
    if (status == SHORE_OK)
        status = setting_text(host, config, "path", &path);
    if (status != SHORE_OK)
        return status;

    struct segments *segments = malloc(sizeof *segments);
    if (!segments)
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    segments_init(segments, host, kind);
    status = directory_open(&segments->directory, path);
    if (status == SHORE_OK)
        *instance = segments;
    else
        segments_close(segments);
    return status;
}

shore_status segments_attach(void *instance, const char *identity, bool create)
{
    (void)identity;
    return directory_attach(&((struct segments *)instance)->directory, create);
}

static bool suits(const struct segments *segments, const struct segment *segment, const shore_payload *payload)
{
    return !payload || !segments->kind->suits || segments->kind->suits(segment, payload);
}

static bool has_room(const struct segments *segments, const struct segment *segment, const shore_payload *payload)
{
    return segments->kind->has_room ? segments->kind->has_room(segment, payload) : segment->used < FULL_SEGMENT;
}

/* With no payload, any of the writer's. */
static struct segment *take_idle(struct segments *segments, uint64_t writer, const shore_payload *payload)
{
    struct segment **link = &segments->idle;

    pthread_mutex_lock(&segments->mutex);
    while (*link && ((*link)->name.writer != writer || !suits(segments, *link, payload)))
        link = &(*link)->next;
    struct segment *segment = *link;
    if (segment)
        *link = segment->next;
    pthread_mutex_unlock(&segments->mutex);
    return segment;
}

static void finish(struct segments *segments, struct segment *segment)
{
    segments->kind->close(segment);
    free(segment);
}

static void make_idle(struct segments *segments, struct segment *segment)
{
    struct segment **link = &segments->idle;

    pthread_mutex_lock(&segments->mutex);
    segment->next = segments->idle;
    segments->idle = segment;
    for (int kept = 0; *link && kept < MOST_IDLE; kept++)
        link = &(*link)->next;
    struct segment *oldest = *link;
    *link = NULL;
    pthread_mutex_unlock(&segments->mutex);

    if (oldest)
        finish(segments, oldest);
}

static shore_status create(struct segments *segments, uint64_t writer, const shore_payload *payload, uint64_t earlier,
                           struct segment **created)
{
    struct segment *segment = calloc(1, segments->kind->size);
    shore_status status = segment ? SHORE_EXISTS : segments->directory.host->fail(SHORE_NO_MEMORY, "out of memory");

    while (segment && status == SHORE_EXISTS) {
        *segment = (struct segment){NULL, &segments->directory, {writer, segments->next_number++}};
        status = segments->kind->create(segment, payload, earlier);
    }
    *created = status == SHORE_OK ? segment : NULL;
    if (!*created)
        free(segment);
    return status;
}

shore_status segments_write(void *instance, const shore_payload *payload, shore_locator *locator)
{
    struct segments *segments = instance;
    struct segment *segment = take_idle(segments, locator->writer, payload);
    uint64_t earlier = segment ? segment->used : 0;

    if (segment && !has_room(segments, segment, payload)) {
        finish(segments, segment);
        segment = NULL;
    }
    shore_status status = segment ? SHORE_OK : create(segments, locator->writer, payload, earlier, &segment);
    if (!segment)
        return status;

    locator->file = segment->name.file;
    status = segments->kind->append(segment, payload, locator);
    (status == SHORE_OK ? make_idle : finish)(segments, segment);
    return status;
}

void segments_release(void *instance, uint64_t writer)
{
    for (struct segment *segment; (segment = take_idle(instance, writer, NULL));)
        finish(instance, segment);
}

static shore_status read_all(const struct directory *directory, int file, const shore_locator *locator, uint64_t offset,
                             char *buffer, size_t size)
{
    ssize_t got = read_fully(file, buffer, size, directory->form->header_size + locator->offset + offset);

    if (got < 0)
        return directory_fail(directory, errno, "read", locator);
    if ((size_t)got < size)
        return directory->host->fail(SHORE_DAMAGED, "%s/%s is truncated", directory->path,
                                     name_cells(directory, locator).text);
    return SHORE_OK;
}

shore_status segments_read(void *instance, const shore_locator *locator, uint64_t offset, void *buffer, size_t size)
{
    struct segments *segments = instance;

    int file = open_files_borrow(&segments->readable, locator);
    if (file < 0) {
        int number = errno;
        shore_status status = directory_fail(&segments->directory, number, "open", locator);
        return number == ENOENT ? SHORE_DAMAGED : status;
    }
    shore_status status = read_all(&segments->directory, file, locator, offset, buffer, size);
    open_files_return(&segments->readable, file);
    return status;
}

static int unlink_inner(int segment, const char *name)
{
    return unlinkat(segment, name, 0) == 0 ? 0 : errno;
}

/* Returns an errno. */
static int unlink_segment(const struct directory *directory, const shore_locator *locator)
{
    bool nested = *directory->form->inner;
    int number = nested ? directory_each_inner(directory, locator, unlink_inner) : 0;

    if (number == 0 && unlinkat(directory->file, name_segment(directory, locator).text, nested ? AT_REMOVEDIR : 0) != 0)
        number = errno;
    return number;
}

/* A segment is emptied before it is unlinked, since a reader may keep it open for long. */
shore_status segments_remove(void *instance, const shore_locator *locator)
{
    const struct directory *directory = &((struct segments *)instance)->directory;

    int file = openat(directory->file, name_cells(directory, locator).text, O_WRONLY | O_CLOEXEC);
    int number = file < 0 ? errno : directory_free_range(directory, file, locator->offset, locator->size);
    if (file >= 0)
        close(file);

    if ((number == 0 || number == ENOENT) && locator->offset == 0 && locator->size == SHORE_TO_END)
        number = unlink_segment(directory, locator);
    return number == 0 || number == ENOENT ? SHORE_OK : directory_fail(directory, number, "free space in", locator);
}

shore_status segments_list(void *instance, shore_file_visitor *visit, void *context)
{
    return directory_list(&((struct segments *)instance)->directory, visit, context);
}

static int sync_inner(int segment, const char *name)
{
    int file = openat(segment, name, O_RDONLY | O_CLOEXEC);
    int number = file >= 0 && fdatasync(file) == 0 && fsync(segment) == 0 ? 0 : errno;

    if (file >= 0)
        close(file);
    return number;
}

shore_status segment_sync_inner(const struct directory *directory, const shore_locator *locator)
{
    int number = directory_each_inner(directory, locator, sync_inner);

    if (number == 0 && fsync(directory->file) != 0)
        number = errno;
    return number == 0 || number == ENOENT ? SHORE_OK : directory_fail(directory, number, "sync", locator);
}

/* A segment that is gone has been collected meanwhile, or is damage for a read to report. */
shore_status segments_sync(void *instance, const shore_locator *locator)
{
    struct segments *segments = instance;
    const struct directory *directory = &segments->directory;

    if (*directory->form->inner)
        return segment_sync_inner(directory, locator);

    int file = open_files_borrow(&segments->readable, locator);
    if (file < 0)
        return errno == ENOENT ? SHORE_OK : directory_fail(directory, errno, "open", locator);
    int number = fdatasync(file) == 0 && fsync(directory->file) == 0 ? 0 : errno;
    open_files_return(&segments->readable, file);
    return number == 0 ? SHORE_OK : directory_fail(directory, number, "sync", locator);
}

shore_status segments_examine(void *instance, char *detail, size_t size)
{
    const struct directory *directory = &((struct segments *)instance)->directory;
    uint64_t room = directory_room(directory);

    if (room == 0 || access(directory->path, W_OK) != 0)
        return directory->host->fail_errno(room == 0 ? ENOSPC : errno, "cannot write in %s", directory->path);
    snprintf(detail, size, "room for %" PRIu64 " MiB in %s", room / SHORE_MIB(1), directory->path);
    return SHORE_OK;
}
