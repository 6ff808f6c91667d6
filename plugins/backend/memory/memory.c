/* The memory backend: segments in shared memory, which all processes of a host see and a reboot empties. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../../common/ram.h"
#include "../../common/segments/plain.h"
#include "../../common/settings.h"

enum {
    DEFAULT_SHARE = 4 /* of the host's memory */
};

struct memory {
    struct segments segments; /* first */
    const char *parent;
    char identity[17];
};

static shore_status memory_open(const shore_host *host, json_t *config, void **instance)
{
    uint64_t capacity = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / DEFAULT_SHARE;
    const char *parent = RAM_PARENT;

    shore_status status = shore_check_keys(host, config, (const char *[]){"plugin", "name", "capacity", "path", NULL});
    if (status == SHORE_OK)
        status = setting_capacity(host, config, &capacity);
    if (status == SHORE_OK)
        status = setting_text(host, config, "path", &parent);
    if (status != SHORE_OK)
        return status;

    struct memory *memory = calloc(1, sizeof *memory);
    if (!memory)
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    segments_init(&memory->segments, host, &plain_segments);
    memory->segments.directory.capacity = capacity;
    memory->parent = parent;
    *instance = memory;
    return SHORE_OK;
}

/* Other threads may be using the descriptor, so a new directory takes over its number. */
static shore_status find_directory(void *instance)
{
    struct memory *memory = instance;
    struct directory *directory = &memory->segments.directory;
    const shore_host *host = directory->host;
    char path[PATH_MAX];

    shore_status status = ram_directory(host, memory->parent, memory->identity, path);
    if (status != SHORE_OK)
        return status;
    int file = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0)
        return host->fail_errno(errno, "cannot open the directory %s", path);

    if (directory->file < 0) {
        memcpy(directory->path, path, sizeof path);
        directory->file = file;
    } else {
        if (dup3(file, directory->file, O_CLOEXEC) < 0)
            status = host->fail_errno(errno, "cannot open the directory %s", path);
        close(file);
    }
    return status;
}

static shore_status memory_attach(void *instance, const char *identity, bool create)
{
    struct memory *memory = instance;

    (void)create;
    snprintf(memory->identity, sizeof memory->identity, "%s", identity);
    return find_directory(memory);
}

/* An administrator, or systemd at a logout, may remove the directory of a store that is open. */
static bool was_removed(const struct segments *segments)
{
    struct stat facts;

    return fstat(segments->directory.file, &facts) == 0 && facts.st_nlink == 0;
}

static shore_status memory_write(void *instance, const shore_payload *payload, shore_locator *locator)
{
    if (was_removed(instance)) {
        segments_release(instance, locator->writer);
        shore_status status = find_directory(instance);
        if (status != SHORE_OK)
            return status;
    }
    return segments_write(instance, payload, locator);
}

static shore_status memory_read(void *instance, const shore_locator *locator, uint64_t offset, void *buffer,
                                size_t size)
{
    struct segments *segments = instance;
    const shore_host *host = segments->directory.host;

    shore_status status = segments_read(segments, locator, offset, buffer, size);
    if (status == SHORE_DAMAGED && was_removed(instance) && find_directory(instance) == SHORE_OK)
        status = segments_read(segments, locator, offset, buffer, size);
    if (status == SHORE_DAMAGED)
        return host->fail(status, "shared memory has lost them, as it does at a reboot: %s", host->error());
    return status;
}

static shore_status memory_list(void *instance, shore_file_visitor *visit, void *context)
{
    shore_status status = was_removed(instance) ? find_directory(instance) : SHORE_OK;

    return status == SHORE_OK ? segments_list(instance, visit, context) : status;
}

static shore_status memory_examine(void *instance, char *detail, size_t size)
{
    shore_status status = find_directory(instance);

    return status == SHORE_OK ? segments_examine(instance, detail, size) : status;
}

SHORE_EXPORT const shore_backend shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(backend, "memory"), .open = memory_open, .close = segments_close},
    .kind = SHORE_BACKEND_VOLATILE,
    .write = memory_write,
    .read = memory_read,
    .remove = segments_remove,
    .list = memory_list,
    .release = segments_release,
    .examine = memory_examine,
    .attach = memory_attach,
};
