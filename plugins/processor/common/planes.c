/* Lossless coding of a block. The form is a byte with the number of planes, or 0 for bits, and then each plane after
 * its size in 32 bits. A plane that has its full size is not compressed. */
#include "planes.h"

#include <sys/param.h>

#include "shuffle.h"
#include "step.h"

enum {
    FORM_BITS = 0
};

shore_status fail_undecodable(const shore_host *host)
{
    return host->fail(SHORE_DAMAGED, "a tile does not decode");
}

/* The halves of a complex number are alike, and so share their planes. */
static size_t count_planes(const struct packer *packer, shore_datatype datatype)
{
    size_t size = shore_datatype_size(datatype);

    if (packer->unshuffled || size <= 1)
        return 1;
    return datatype == SHORE_COMPLEX64 || datatype == SHORE_COMPLEX128 ? size / 2 : size;
}

/* Returns the size, or 0. */
static size_t write_planes(const struct packer *packer, uint8_t form, const uint8_t *planes, size_t length,
                           uint8_t *target, size_t room)
{
    size_t used = sizeof form;

    for (size_t plane = 0; plane < MAX(form, 1); plane++, planes += length) {
        uint32_t size = 0;

        if (used + sizeof size >= room)
            return 0;
        uint8_t *content = target + used + sizeof size;
        size_t left = room - used - sizeof size;

        size = packer->pack ? (uint32_t)packer->pack(packer, planes, length, content, MIN(left, length - 1)) : 0;
        if (size == 0 && length > left)
            return 0;
        if (size == 0)
            memcpy(content, planes, size = (uint32_t)length);
        memcpy(target + used, &size, sizeof size);
        used += sizeof size + size;
    }
    target[0] = form;
    return used;
}

shore_status planes_encode(const struct packer *packer, const shore_block *block, void *target, size_t *size)
{
    size_t planes = count_planes(packer, block->datatype);
    bool rearranged = planes > 1 || block->datatype == SHORE_BOOL;

    SHORE_AUTO_FREE uint8_t *room = rearranged ? malloc(block->size) : NULL;
    if (rearranged && !room)
        return packer->host->fail(SHORE_NO_MEMORY, "out of memory");

    if (block->datatype == SHORE_BOOL && pack_bits(block->data, block->count, room)) {
        *size = write_planes(packer, FORM_BITS, room, howmany(block->count, CHAR_BIT), target, *size);
        return SHORE_OK;
    }
    if (planes > 1)
        shuffle(block->data, block->size / planes, planes, room);
    *size = write_planes(packer, (uint8_t)planes, planes > 1 ? room : block->data, block->size / planes, target, *size);
    return SHORE_OK;
}

/* Points at each plane: where it is stored or, if it is compressed, in `room`. */
static bool read_planes(const struct packer *packer, const uint8_t *data, size_t size, size_t count, size_t length,
                        uint8_t *room, const uint8_t **planes)
{
    size_t used = 1;

    for (size_t plane = 0; plane < count; plane++, room += length) {
        uint32_t stored;

        if (size - used < sizeof stored)
            return false;
        memcpy(&stored, data + used, sizeof stored);
        used += sizeof stored;
        if (size - used < stored)
            return false;

        planes[plane] = stored == length ? data + used : room;
        if (stored != length && (!packer->unpack || !packer->unpack(packer, data + used, stored, room, length)))
            return false;
        used += stored;
    }
    return used == size;
}

shore_status planes_decode(const struct packer *packer, const void *data, size_t size, const shore_block *block)
{
    size_t form = size > 0 ? *(const uint8_t *)data : UINT8_MAX;
    const uint8_t *planes[MOST_PLANES];

    if (form > MOST_PLANES || !powerof2(form) || block->size % MAX(form, 1) != 0)
        return fail_undecodable(packer->host);

    SHORE_AUTO_FREE uint8_t *room = form == 1 ? NULL : malloc(block->size);
    if (form != 1 && !room)
        return packer->host->fail(SHORE_NO_MEMORY, "out of memory");
    size_t length = form == FORM_BITS ? howmany(block->size, CHAR_BIT) : block->size / form;
    if (!read_planes(packer, data, size, MAX(form, 1), length, room ? room : block->data, planes))
        return fail_undecodable(packer->host);

    if (form == FORM_BITS)
        unpack_bits(planes[0], block->size, block->data);
    else if (form > 1)
        unshuffle(planes, length, form, block->data);
    else if (planes[0] != block->data)
        memcpy(block->data, planes[0], length);
    return SHORE_OK;
}

shore_status planes_check(const shore_host *host, json_t *step, int lowest, int highest)
{
    json_t *shuffled = json_object_get(step, "shuffle");

    if (shuffled && !json_is_boolean(shuffled))
        return host->fail(SHORE_INVALID, "\"shuffle\" must be true or false");
    return step_read_whole(host, step, "level", lowest, highest, &(int){0});
}

void planes_adopt(struct packer *packer, json_t *step)
{
    json_t *level = json_object_get(step, "level");

    packer->level = level ? (int)json_integer_value(level) : packer->level;
    packer->unshuffled = json_is_false(json_object_get(step, "shuffle"));
}
