/* The bytes of a lossy tile, which are written or read in order. The first failure sticks, so callers check only at the
 * end, and where they need what was read. */
#ifndef SHORE_PROCESSOR_TAPE_H
#define SHORE_PROCESSOR_TAPE_H

#include "planes.h"

struct tape {
    const struct packer *packer;
    uint8_t *data;
    size_t size;
    size_t used;
    bool ended;          /* there was no more room, or nothing more to read */
    shore_status status; /* of anything else */
};

static inline bool tape_ok(const struct tape *tape)
{
    return !tape->ended && tape->status == SHORE_OK;
}

/* Memory from calloc, or NULL with the tape failed. */
void *tape_allocate(struct tape *tape, size_t count, size_t size);

void tape_put(struct tape *tape, const void *data, size_t size);
void tape_get(struct tape *tape, void *data, size_t size);

/* So many elements, compressed without loss. The reader must know their count. */
void tape_put_elements(struct tape *tape, shore_datatype datatype, const void *data, size_t count);
void tape_get_elements(struct tape *tape, shore_datatype datatype, void *data, size_t count);

#endif
