/* The format plugin for FITS files. */
#include <unistd.h>

#include "read.h"
#include "write.h"

#define FIRST_KEYWORD "SIMPLE  ="

static int fits_recognize(void *instance, const shore_file *file)
{
    char start[sizeof FIRST_KEYWORD - 1];

    (void)instance;
    if (pread(file->descriptor, start, sizeof start, 0) != sizeof start)
        return 0;
    return memcmp(start, FIRST_KEYWORD, sizeof start) == 0 ? SHORE_RECOGNIZED : 0;
}

SHORE_EXPORT const shore_format shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(format, "fits"), .threads = SHORE_THREADS_SERIALIZED},
    .suffixes = (const char *const[]){".fits", ".fit", ".fts", ".uvfits", NULL},
    .recognize = fits_recognize,
    .import_file = read_file,
    .export_file = write_file,
};
