/* The bytes of a lossy tile. Elements come after their size in 32 bits, and are planes unless that is their own. */
#include "tape.h"

#include <sys/param.h>

void *tape_allocate(struct tape *tape, size_t count, size_t size)
{
    void *memory = calloc(MAX(count, 1), size);

    if (!memory)
        tape->status = tape->packer->host->fail(SHORE_NO_MEMORY, "out of memory");
    return memory;
}

/* Passes so many bytes, and returns where they are, or NULL. */
static uint8_t *pass(struct tape *tape, size_t size)
{
    tape->ended |= size > tape->size - tape->used;
    if (!tape_ok(tape))
        return NULL;
    tape->used += size;
    return tape->data + tape->used - size;
}

void tape_put(struct tape *tape, const void *data, size_t size)
{
    uint8_t *place = pass(tape, size);

    if (place)
        memcpy(place, data, size);
}

void tape_get(struct tape *tape, void *data, size_t size)
{
    const uint8_t *place = pass(tape, size);

    if (place)
        memcpy(data, place, size);
}

static shore_block line_of(shore_datatype datatype, const void *data, size_t count)
{
    return shore_block_of(datatype, &(shore_range){0, count, 1}, 1, (void *)data);
}

void tape_put_elements(struct tape *tape, shore_datatype datatype, const void *data, size_t count)
{
    shore_block block = line_of(datatype, data, count);
    uint8_t *header = count > 0 ? pass(tape, sizeof(uint32_t)) : NULL;
    size_t size = MIN(tape->size - tape->used, block.size - 1);

    if (!header)
        return;
    tape->status = planes_encode(tape->packer, &block, tape->data + tape->used, &size);
    if (size > 0)
        pass(tape, size);
    else
        tape_put(tape, data, size = block.size);
    memcpy(header, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
}

void tape_get_elements(struct tape *tape, shore_datatype datatype, void *data, size_t count)
{
    shore_block block = line_of(datatype, data, count);
    uint32_t size = 0;

    if (count == 0)
        return;
    tape_get(tape, &size, sizeof size);
    const uint8_t *place = pass(tape, size);
    if (place && size == block.size)
        memcpy(data, place, size);
    else if (place)
        tape->status = planes_decode(tape->packer, place, size, &block);
}
