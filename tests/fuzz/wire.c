/* A message: its header, a newline, and its payload, which comes as two frames. */
#include "core/network/wire.h"
#include "core/network/piece.h"
#include "harness.h"

static void keep(shore_message *message)
{
    (void)message;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = memchr(data, '\n', size);
    size_t header = end ? (size_t)(end - data) : size;
    size_t payload = end ? size - header - 1 : 0;
    shore_frame second = {NULL, {data + size - payload / 2, payload / 2}};
    shore_frame first = {&second, {data + size - payload, payload - payload / 2}};
    AUTO_LETTER letter = {&(shore_message_network){.discard = keep}, {&(shore_frame){&first, {data, header}}}};
    json_auto_t *text = NULL;

    if (letter_open(&letter) != SHORE_OK)
        return 0;
    letter_measure_text(&letter);
    piece_read(&letter, &(struct piece){0});
    wire_read_layout(json_object_get(letter.header, "cells"), &(shore_cells){0});
    if (letter_read_text(&letter, &text) != SHORE_OK)
        return 0;

    /* Only calls that change nothing are run, so that each input finds the same store. */
    static bool filled;
    static int32_t numbers[8][6];
    if (!filled)
        must(put("C", (shore_cells){SHORE_INT32, 1, {6}, 8, numbers, sizeof numbers}, "[]"));
    filled = true;
    json_object_del(text, "wait");
    json_object_del(text, "fill");
    if (json_object_set_new(text, "operation", json_string(size % 2 ? "get" : "query")) == 0)
        get("C", json_incref(text));
    return 0;
}
