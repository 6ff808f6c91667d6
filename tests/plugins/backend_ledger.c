/* A backend built outside the tree, with a file for each extent in the store's directory of its name. A file is
 * read-only once it has been synced, so a test can tell which ones a power loss could take. A write first passes the
 * gate, and obeys the store's file NAME.fault: microseconds to wait or, below 0, an errno to fail with.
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

struct ledger {
    const shore_host *host;
    const char *name;
};

static shore_status ledger_open(const shore_host *host, json_t *config, void **instance)
{
    struct ledger *ledger = *instance = malloc(sizeof *ledger);

    if (!ledger)
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    *ledger = (struct ledger){host, json_string_value(json_object_get(config, "name"))};
    return SHORE_OK;
}

static shore_status obey_fault(const struct ledger *ledger)
{
    char text[PATH_MAX];

    snprintf(text, sizeof text, "%s/%s.fault", ledger->host->store, ledger->name);
    FILE *file = fopen(text, "re");
    long fault = file && fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : 0;
    if (file)
        (void)fclose(file);

    if (fault > 0)
        usleep((useconds_t)fault);
    return fault < 0 ? ledger->host->fail_errno((int)-fault, "%s is out of order", ledger->name) : SHORE_OK;
}

static path directory_of(const struct ledger *ledger)
{
    path directory;

    snprintf(directory.text, sizeof directory.text, "%s/%s", ledger->host->store, ledger->name);
    mkdir(directory.text, 0777);
    return directory;
}

static path file_of(const struct ledger *ledger, const shore_locator *locator)
{
    path file = directory_of(ledger);
    size_t length = strlen(file.text);

    snprintf(file.text + length, sizeof file.text - length, "/%" PRIu64 "-%" PRIu64, locator->writer, locator->file);
    return file;
}

static shore_status ledger_sync(void *instance, const shore_locator *locator)
{
    chmod(file_of(instance, locator).text, 0444);
    return SHORE_OK;
}

static shore_status ledger_write(void *instance, const shore_payload *payload, shore_locator *locator)
{
    const shore_host *host = ((struct ledger *)instance)->host;

    pass_gate(host);
    shore_status status = obey_fault(instance);
    if (status != SHORE_OK)
        return status;

    FILE *file = fopen(file_of(instance, locator).text, "we");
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
    const shore_host *host = ((struct ledger *)instance)->host;

#ifdef IGNORE_OFFSET
    offset = 0;
#endif
    FILE *file = fopen(file_of(instance, locator).text, "re");
    bool complete = file && pread(fileno(file), buffer, size, (off_t)offset) == (ssize_t)size;
    if (file)
        (void)fclose(file);
    return complete ? SHORE_OK : host->fail(SHORE_DAMAGED, "the file is gone or short");
}

static shore_status ledger_remove(void *instance, const shore_locator *locator)
{
#ifndef KEEP_FILES
    unlink(file_of(instance, locator).text);
#endif
    return SHORE_OK;
}

static shore_status ledger_list(void *instance, shore_file_visitor *visit, void *context)
{
    DIR *directory = opendir(directory_of(instance).text);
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
    .plugin = {SHORE_PLUGIN(backend, "ledger"), .open = ledger_open, .close = free},
    .largest_file = SHORE_MIB(8),
    .write = ledger_write,
    .read = ledger_read,
    .remove = ledger_remove,
    .list = ledger_list,
    .sync = ledger_sync,
};
