/* The format plugin for NumPy's .npy files. */
#include "npy.h"

#include <unistd.h>

static int npy_recognize(void *instance, const shore_file *file)
{
    char magic[NPY_MAGIC_SIZE];

    (void)instance;
    if (pread(file->descriptor, magic, sizeof magic, 0) != sizeof magic)
        return 0;
    return memcmp(magic, NPY_MAGIC, sizeof magic) == 0 ? SHORE_RECOGNIZED : 0;
}

SHORE_EXPORT const shore_format shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(format, "npy")},
    .suffixes = (const char *const[]){".npy", NULL},
    .streams = true,
    .fixed_width = true,
    .recognize = npy_recognize,
    .import_file = npy_import,
    .export_file = npy_export,
};
