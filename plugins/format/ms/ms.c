/* The format plugin for MeasurementSets and other casacore tables. The storage manager does the work. It is loaded
 * only when it is needed, since casacore takes longer to load than most commands take to run. */
#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <shore/builtin/casacore.h>
#include <shore/format.h>
#include <stdio.h>
#include <unistd.h>

#define LIBRARIES_FROM_PLUGINS "../.."

enum {
    MESSAGE_SIZE = 2048
};

static int ms_recognize(void *instance, const shore_file *file)
{
    (void)instance;
    return faccessat(file->descriptor, TABLE_DAT, F_OK, 0) == 0 ? SHORE_RECOGNIZED : 0;
}

/* *function stays NULL if it fails. */
static shore_status find_function(const shore_host *host, const char *name, void **function)
{
    Dl_info plugin;
    char path[PATH_MAX];

    SHORE_AUTO_FREE char *file = dladdr(ms_recognize, &plugin) ? realpath(plugin.dli_fname, NULL) : NULL;
    if (!file)
        return host->fail_errno(errno, "cannot tell where SHORE is installed");
    snprintf(path, sizeof path, "%s/" LIBRARIES_FROM_PLUGINS "/" CONVERSION_LIBRARY, dirname(file));
    if (access(path, F_OK) != 0)
        return host->fail(SHORE_UNSUPPORTED,
                          "there is no %s: this SHORE was built without casacore, or is not installed", path);

    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL | RTLD_NODELETE);
    *function = library ? dlsym(library, name) : NULL;
    return *function ? SHORE_OK : host->fail(SHORE_BAD_CONFIG, "cannot load the storage manager: %s", dlerror());
}

static shore_status ms_import(void *instance, shore_directory_transfer *transfer)
{
    const shore_host *host = instance;
    char message[MESSAGE_SIZE] = "";
    void *function = NULL;

    shore_status status = find_function(host, "shore_casacore_import", &function);
    if (!function)
        return status;

    __typeof__(&shore_casacore_import) import = function;
    status = import(transfer->store, transfer->directory, transfer->doid, transfer->scratch, &transfer->columns,
                    message, sizeof message);
    return status == SHORE_OK ? SHORE_OK : host->fail(status, "%s", message);
}

static shore_status ms_export(void *instance, shore_directory_transfer *transfer)
{
    const shore_host *host = instance;
    char message[MESSAGE_SIZE] = "";
    void *function = NULL;

    if (!json_object_get(json_object_get(transfer->description, "attributes"), TABLE_DESCRIPTION))
        return host->fail(SHORE_MISMATCH,
                          "the object %s is not a casacore table; only what `shore run` or the import of a table "
                          "has made is one",
                          transfer->doid);
    shore_status status = find_function(host, "shore_casacore_export", &function);
    if (!function)
        return status;

    __typeof__(&shore_casacore_export) export = function;
    status = export(transfer->store, transfer->doid, transfer->options, transfer->directory, transfer->scratch, message,
                    sizeof message);
    return status == SHORE_OK ? SHORE_OK : host->fail(status, "%s", message);
}

SHORE_EXPORT const shore_format shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(format, "ms")},
    .suffixes = (const char *const[]){".ms", ".tab", ".table", ".image", NULL},
    .recognize = ms_recognize,
    .import_directory = ms_import,
    .export_directory = ms_export,
};
