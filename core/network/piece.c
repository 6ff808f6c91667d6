/* A piece of a task's cells, as a message announces it. */
#include "piece.h"

#include <inttypes.h>

#include <shore/builtin/json.h>

#include "../error.h"
#include "../extent/checksum.h"

enum {
    CHECKSUM_DIGITS = 16
};

static uint64_t checksum_of(const struct piece *piece)
{
    return checksum_block(0, 0, piece->data, piece->size);
}

void piece_compute_checksum(struct piece *piece)
{
    piece->checksum = checksum_of(piece);
    piece->has_checksum = true;
}

shore_status piece_announce(const struct path *path, const struct piece *piece, json_t *header, shore_bytes *attachment)
{
    const struct data_network *network = path->carrier->network;
    char digits[CHECKSUM_DIGITS + 1];

    snprintf(digits, sizeof digits, "%016" PRIx64, piece->checksum);
    json_t *note =
        shore_json_with(json_pack("{s:I, s:I}", "offset", (json_int_t)piece->offset, "size", (json_int_t)piece->size),
                        "checksum", piece->has_checksum ? digits : NULL);
    if (json_object_set_new_nocheck(header, "piece", note) != 0)
        return fail_memory();

    if (path->area)
        return wire_set_count(note, "at", (uint64_t)((const char *)piece->data - path->area)) == 0 ? SHORE_OK
                                                                                                   : fail_memory();
    return network->descriptor.send(network->instance.state, &path->carrier->terms,
                                    (shore_bytes){piece->data, piece->size}, note, attachment);
}

shore_status piece_read(const struct letter *letter, struct piece *piece)
{
    json_t *note = json_object_get(letter->header, "piece");
    json_t *checksum = json_object_get(note, "checksum");
    char *end = NULL;

    *piece = (struct piece){.has_checksum = checksum};
    if (json_string_length(checksum) == CHECKSUM_DIGITS)
        piece->checksum = strtoull(json_string_value(checksum), &end, 16);
    if (wire_read_count(json_object_get(note, "offset"), &piece->offset) &&
        wire_read_count(json_object_get(note, "size"), &piece->size) && (!checksum || (end && !*end)))
        return SHORE_OK;
    return fail(SHORE_INVALID,
                "a piece needs an \"offset\" and a \"size\", and its \"checksum\" has 16 hexadecimal digits");
}

shore_status piece_fetch(const struct path *path, const struct letter *letter, void *room, struct piece *piece)
{
    const struct data_network *network = path->carrier->network;
    json_t *note = json_object_get(letter->header, "piece");
    uint64_t at = 0;

    if (!path->area) {
        shore_locator attached = {.offset = letter->text_size, .size = letter->size - letter->text_size};
        return network->descriptor.receive(network->instance.state, &path->carrier->terms, note, &letter->message,
                                           attached, piece->size, room, &piece->data);
    }
    if (!wire_read_count(json_object_get(note, "at"), &at) || at + piece->size > path->area_size)
        return fail(SHORE_INVALID, "a piece must lie \"at\" a place within its task's area");
    piece->data = path->area + at;
    return SHORE_OK;
}

shore_status piece_verify(const struct piece *piece)
{
    if (!piece->has_checksum || checksum_of(piece) == piece->checksum)
        return SHORE_OK;
    return fail(SHORE_DAMAGED,
                "the cells changed on their way between the client and the daemon, so they were not used");
}
