/* A whole backend: each extent is a file in a directory of the store, which has the backend's name. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include <shore/backend.h>

struct files {
    const shore_host *host;
    char path[PATH_MAX];
    int directory;
};

static shore_status files_open(const shore_host *host, json_t *config, void **instance)
{
    shore_status status = shore_check_keys(host, config, (const char *[]){"plugin", "name", NULL});
    if (status != SHORE_OK)
        return status;

    struct files *files = malloc(sizeof *files);
    if (!files)
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    *files = (struct files){host, .directory = -1};
    snprintf(files->path, sizeof files->path, "%s/%s", host->store, json_string_value(json_object_get(config, "name")));
    *instance = files;
    return SHORE_OK;
}

static void files_close(void *instance)
{
    struct files *files = instance;

    if (files->directory >= 0)
        close(files->directory);
    free(files);
}

/* A directory that has gone missing is not made again, or its cells would pass for lost. */
static shore_status files_attach(void *instance, const char *identity, bool create)
{
    struct files *files = instance;

    (void)identity; /* the store's directory is its own */
    if (create)
        mkdir(files->path, 0777);
    files->directory = open(files->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (files->directory >= 0)
        return SHORE_OK;
    return errno == ENOENT ? files->host->fail(SHORE_NOT_FOUND, "%s is missing", files->path)
                           : files->host->fail_errno(errno, "cannot open %s", files->path);
}

static FILE *open_file(const struct files *files, const shore_locator *locator, const char *mode)
{
    char path[PATH_MAX + sizeof(shore_file_name)];

    snprintf(path, sizeof path, "%s/%s", files->path, shore_name_file(locator).text);
    return fopen(path, mode);
}

/* Every write is durable, so the backend needs no `sync`. */
static shore_status files_write(void *instance, const shore_payload *payload, shore_locator *locator)
{
    const struct files *files = instance;

    FILE *file = open_file(files, locator, "wxe");
    bool written = file && fwrite(payload->data, payload->size, 1, file) == 1 && fflush(file) == 0 &&
                   fsync(fileno(file)) == 0 && fsync(files->directory) == 0;
    shore_status status = written ? SHORE_OK : files->host->fail_errno(errno, "cannot write in %s", files->path);
    if (file)
        (void)fclose(file);
    return status;
}

static shore_status files_read(void *instance, const shore_locator *locator, uint64_t offset, void *buffer, size_t size)
{
    const struct files *files = instance;

    FILE *file = open_file(files, locator, "re");
    ssize_t got = file ? pread(fileno(file), buffer, size, (off_t)offset) : -1;
    int number = errno;
    if (file)
        (void)fclose(file);

    if (got < 0 && number != ENOENT)
        return files->host->fail_errno(number, "cannot read in %s", files->path);
    if (got != (ssize_t)size)
        return files->host->fail(SHORE_DAMAGED, "%s/%s is gone or cut short", files->path,
                                 shore_name_file(locator).text);
    return SHORE_OK;
}

static shore_status files_remove(void *instance, const shore_locator *locator)
{
    const struct files *files = instance;

    if (unlinkat(files->directory, shore_name_file(locator).text, 0) == 0 || errno == ENOENT)
        return SHORE_OK;
    return files->host->fail_errno(errno, "cannot remove a file in %s", files->path);
}

static shore_status files_list(void *instance, shore_file_visitor *visit, void *context)
{
    const struct files *files = instance;
    shore_status status = SHORE_OK;

    DIR *stream = opendir(files->path);
    if (!stream)
        return errno == ENOENT ? SHORE_OK : files->host->fail_errno(errno, "cannot list %s", files->path);
    for (struct dirent *entry; status == SHORE_OK && (entry = readdir(stream));)
        status = shore_visit_name(entry->d_name, "", visit, context);
    closedir(stream);
    return status;
}

SHORE_EXPORT const shore_backend shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(backend, "files"), .open = files_open, .close = files_close},
    .largest_file = SHORE_MIB(4),
    .write = files_write,
    .read = files_read,
    .remove = files_remove,
    .list = files_list,
    .attach = files_attach,
};
