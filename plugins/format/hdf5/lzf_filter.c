/* Lets HDF5 read the LZF compression that h5py writes. */
#include "lzf_filter.h"

#include <errno.h>
#include <limits.h>
#include <lzf.h>
#include <stdlib.h>

enum {
    LZF_FILTER_ID = 32000,
    CHUNK_SIZE_PARAMETER = 2,
};

/* Returns the size of the chunk, which replaces *buffer, or 0. */
static size_t decompress(unsigned flags, size_t parameter_count, const unsigned parameters[], size_t size,
                         size_t *capacity, void **buffer)
{
    if (!(flags & H5Z_FLAG_REVERSE))
        return 0;

    /* The parameter is absent in old files, and too small for data of variable length. */
    size_t room = parameter_count > CHUNK_SIZE_PARAMETER ? parameters[CHUNK_SIZE_PARAMETER] : 0;
    for (room = room ? room : size; room > 0 && room <= UINT_MAX; room *= 2) {
        void *chunk = malloc(room);
        if (!chunk)
            return 0;

        size_t length = lzf_decompress(*buffer, (unsigned)size, chunk, (unsigned)room);
        if (length > 0) {
            free(*buffer);
            *buffer = chunk;
            *capacity = room;
            return length;
        }
        free(chunk);
        if (errno != E2BIG)
            return 0;
    }
    return 0;
}

herr_t lzf_filter_register(void)
{
    static const H5Z_class2_t filter = {
        .version = H5Z_CLASS_T_VERS,
        .id = LZF_FILTER_ID,
        .decoder_present = 1,
        .name = "lzf",
        .filter = decompress,
    };

    return H5Zregister(&filter);
}
