/* A backend built outside the tree, with a file for each extent in the store's directory `ledger`. A file is read-only
 * once it has been synced, so a test can tell which ones a power loss could take. A write first passes the gate.
 * KEEP_FILES and IGNORE_OFFSET build it with those faults. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include <shore/backend.h>

#include "gate.h"

typedef struct {
    char text[PATH_MAX];
} path;

static path directory_of(const shore_host *host)
{
    path directory;

    snprintf(directory.text, sizeof directory.text, "%s/ledger", host->store);
    mkdir(directory.text, 0777);
    return directory;
}

static path file_of(const shore_host *host, const shore_locator *locator)
{
    path file = directory_of(host);
    size_t length = strlen(file.text);

    snprintf(file.text + length, sizeof file.text - length, "/%" PRIu64 "-%" PRIu64, locator->writer, locator->file);
    return file;
}

static shore_status ledger_sync(void *host, const shore_locator *locator)
{
    chmod(file_of(host, locator).text, 0444);
    return SHORE_OK;
}

static shore_status ledger_write(void *instance, const shore_payload *payload, shore_locator *locator)
{
    const shore_host *host = instance;

    pass_gate(host);
    FILE *file = fopen(file_of(host, locator).text, "we");
    if (!file)
        return host->fail_errno(errno, "cannot create a file");
    size_t written = fwrite(payload->data, 1, payload->size, file);
    if (fclose(file) != 0 || written != payload->size)
        return host->fail_errno(errno, "cannot write a file");
    return payload->durable ? ledger_sync(instance, locator) : SHORE_OK;
}

static shore_status ledger_read(void *instance, const shore_locator *locator, uint64_t offset, void *buffer,
                                size_t size)
{
    const shore_host *host = instance;

#ifdef IGNORE_OFFSET
    offset = 0;
#endif
    FILE *file = fopen(file_of(host, locator).text, "re");
    bool complete = file && pread(fileno(file), buffer, size, (off_t)offset) == (ssize_t)size;
    if (file)
        (void)fclose(file);
    return complete ? SHORE_OK : host->fail(SHORE_DAMAGED, "the file is gone or short");
}

static shore_status ledger_remove(void *host, const shore_locator *locator)
{
#ifndef KEEP_FILES
    unlink(file_of(host, locator).text);
#endif
    return SHORE_OK;
}

static shore_status ledger_list(void *host, shore_file_visitor *visit, void *context)
{
    DIR *directory = opendir(directory_of(host).text);
    shore_status status = SHORE_OK;

    for (struct dirent *entry; directory && status == SHORE_OK && (entry = readdir(directory));) {
        char *rest;
        uint64_t writer = strtoull(entry->d_name, &rest, 10);
        if (*rest == '-')
            status = visit(context, writer, strtoull(rest + 1, NULL, 10));
    }
    if (directory)
        closedir(directory);
    return status;
}

SHORE_EXPORT const shore_backend shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(backend, "ledger")},
    .largest_file = SHORE_MIB(8),
    .write = ledger_write,
    .read = ledger_read,
    .remove = ledger_remove,
    .list = ledger_list,
    .sync = ledger_sync,
};
