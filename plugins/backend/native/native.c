/* The native backend: extents packed into large preallocated files, called segments. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <unistd.h>

#include "open_files.h"
#include "segment.h"

struct native {
    struct directory directory;
    struct open_files readable;
    pthread_mutex_t mutex;
    struct segment *idle; /* being written, but by no thread just now */
    _Atomic uint64_t next_number;
};

static void native_close(void *instance)
{
    struct native *native = instance;

    open_files_close(&native->readable);
    directory_close(&native->directory);
    free(native);
}

static shore_status native_open(const shore_host *host, json_t *config, void **instance)
{
    json_t *path = json_object_get(config, "path");

    shore_status status = shore_check_keys(host, config, (const char *[]){"plugin", "name", "path", NULL});
    if (status != SHORE_OK)
        return status;
    if (path && json_string_length(path) == 0)
        return host->fail(SHORE_BAD_CONFIG, "\"path\" must be a directory");

    struct native *native = calloc(1, sizeof *native);
    if (!native)
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    pthread_mutex_init(&native->mutex, NULL);
    open_files_init(&native->readable, &native->directory);

    status = directory_open(&native->directory, host, json_string_value(path ? path : json_object_get(config, "name")));
    if (status == SHORE_OK)
        *instance = native;
    else
        native_close(native);
    return status;
}

static shore_status native_attach(void *instance, bool create)
{
    return directory_attach(&((struct native *)instance)->directory, create);
}

/* With no payload, any of the writer's. */
static struct segment *take_idle(struct native *native, uint64_t writer, const shore_payload *payload)
{
    struct segment **link = &native->idle;

    pthread_mutex_lock(&native->mutex);
    while (*link && ((*link)->writer != writer || (payload && !segment_suits(*link, payload))))
        link = &(*link)->next;
    struct segment *segment = *link;
    if (segment)
        *link = segment->next;
    pthread_mutex_unlock(&native->mutex);
    return segment;
}

/* Each thread that writes meanwhile gets a segment of its own, since a file takes one write at a time. */
static shore_status native_write(void *instance, const shore_payload *payload, shore_locator *locator)
{
    struct native *native = instance;

    struct segment *segment = take_idle(native, payload->writer, payload);
    shore_status status = segment ? SHORE_OK : SHORE_EXISTS;
    while (status == SHORE_EXISTS)
        status = segment_create(&native->directory, payload, native->next_number++, &segment);
    if (status != SHORE_OK)
        return status;

    status = segment_append(segment, payload, locator);
    if (status != SHORE_OK || segment_is_full(segment)) {
        segment_close(segment);
        return status;
    }
    pthread_mutex_lock(&native->mutex);
    segment->next = native->idle;
    native->idle = segment;
    pthread_mutex_unlock(&native->mutex);
    return SHORE_OK;
}

static void native_release(void *instance, uint64_t writer)
{
    for (struct segment *segment; (segment = take_idle(instance, writer, NULL));)
        segment_close(segment);
}

static shore_status fail_on(const struct native *native, int number, const char *action, const shore_locator *locator)
{
    return directory_fail(&native->directory, number, action, locator->writer, locator->file);
}

static shore_status read_all(const struct native *native, int file, const shore_locator *locator, uint64_t offset,
                             char *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file, buffer + done, size - done, (off_t)(locator->offset + offset + done));
        if (got == 0)
            return native->directory.host->fail(SHORE_DAMAGED, "%s/%s is truncated", native->directory.path,
                                                name_segment(locator->writer, locator->file).text);
        if (got < 0 && errno != EINTR)
            return fail_on(native, errno, "read", locator);
        done += got > 0 ? (size_t)got : 0;
    }
    return SHORE_OK;
}

static shore_status native_read(void *instance, const shore_locator *locator, uint64_t offset, void *buffer,
                                size_t size)
{
    struct native *native = instance;

    int file = open_files_borrow(&native->readable, locator);
    if (file < 0) {
        int number = errno;
        shore_status status = fail_on(native, number, "open", locator);
        return number == ENOENT ? SHORE_DAMAGED : status;
    }
    shore_status status = read_all(native, file, locator, offset, buffer, size);
    open_files_return(&native->readable, file);
    return status;
}

/* A segment is emptied before it is unlinked, since a reader may keep it open for long. Returns an errno. */
static int free_range(int file, const shore_locator *locator)
{
    off_t offset = (off_t)locator->offset;

    if (locator->size == SHORE_TO_END)
        return lseek(file, 0, SEEK_END) <= offset || ftruncate(file, offset) == 0 ? 0 : errno;
    if (fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, (off_t)locator->size) == 0)
        return 0;
    return errno == EOPNOTSUPP ? 0 : errno;
}

static shore_status native_remove(void *instance, const shore_locator *locator)
{
    struct native *native = instance;
    segment_name name = name_segment(locator->writer, locator->file);

    int file = openat(native->directory.file, name.text, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT ? SHORE_OK : fail_on(native, errno, "open", locator);
    int number = free_range(file, locator);
    close(file);

    if (number == 0 && locator->offset == 0 && locator->size == SHORE_TO_END &&
        unlinkat(native->directory.file, name.text, 0) != 0)
        number = errno;
    return number == 0 ? SHORE_OK : fail_on(native, number, "free space in", locator);
}

static shore_status native_list(void *instance, shore_file_visitor *visit, void *context)
{
    return directory_list(&((struct native *)instance)->directory, visit, context);
}

/* A segment that is gone has been collected meanwhile, or is damage for a read to report. */
static shore_status native_sync(void *instance, const shore_locator *locator)
{
    struct native *native = instance;

    int file = open_files_borrow(&native->readable, locator);
    if (file < 0)
        return errno == ENOENT ? SHORE_OK : fail_on(native, errno, "open", locator);
    int number = fdatasync(file) == 0 && fsync(native->directory.file) == 0 ? 0 : errno;
    open_files_return(&native->readable, file);
    return number == 0 ? SHORE_OK : fail_on(native, number, "sync", locator);
}

static shore_status native_examine(void *instance, char *detail, size_t size)
{
    const struct directory *directory = &((struct native *)instance)->directory;
    uint64_t room = directory_room(directory);

    if (room == 0 || access(directory->path, W_OK) != 0)
        return directory->host->fail_errno(room == 0 ? ENOSPC : errno, "cannot write in %s", directory->path);
    snprintf(detail, size, "room for %" PRIu64 " MiB in %s", room / SHORE_MIB(1), directory->path);
    return SHORE_OK;
}

SHORE_EXPORT const shore_backend shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(backend, "native"), .open = native_open, .close = native_close},
    .write = native_write,
    .read = native_read,
    .remove = native_remove,
    .list = native_list,
    .sync = native_sync,
    .release = native_release,
    .examine = native_examine,
    .attach = native_attach,
};
