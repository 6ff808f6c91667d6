/* The two directions of the .npy format. A file is the magic, a version, the header's length, the header, the records.
 */
#ifndef SHORE_NPY_H
#define SHORE_NPY_H

#include <shore/format.h>

#define NPY_MAGIC "\x93NUMPY"

enum {
    NPY_MAGIC_SIZE = sizeof NPY_MAGIC - 1,
    NPY_LENGTH_OFFSET = NPY_MAGIC_SIZE + 2,
    NPY_SHORT_VERSION = 1, /* has a length of 16 bits, where the others have 32 */
    NPY_UTF8_VERSION = 3,
};

static inline size_t npy_header_offset(int version)
{
    return NPY_LENGTH_OFFSET + (version == NPY_SHORT_VERSION ? sizeof(uint16_t) : sizeof(uint32_t));
}

shore_status npy_import(void *instance, shore_importer *importer);
shore_status npy_export(void *instance, shore_exporter *exporter);

#endif
