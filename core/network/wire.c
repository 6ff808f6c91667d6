/* Messages as docs/protocol.md has them. */
#include "wire.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "../error.h"

/* Bytes that jansson takes: for each byte of a text while it parses, for a value with its key, for an object's table.
 */
enum {
    COST_OF_BYTE = 4,
    COST_OF_VALUE = 96,
    COST_OF_CONTAINER = 256
};

shore_status letter_open(struct letter *letter)
{
    shore_bytes header = letter->message.frames->bytes;

    for (const shore_frame *frame = letter->message.frames->next; frame; frame = frame->next)
        letter->size += frame->bytes.size;
    errno = 0;
    if (header.size <= WIRE_LONGEST_HEADER)
        letter->header = json_loadb(header.data, header.size, JSON_REJECT_DUPLICATES, NULL);
    letter->type = json_string_value(json_object_get(letter->header, "type"));
    bool has_id = wire_read_count(json_object_get(letter->header, "id"), &letter->id);
    if (letter->message.out_of_memory || (!letter->header && errno == ENOMEM))
        return fail_memory();

    json_int_t version = json_integer_value(json_object_get(letter->header, "shore"));
    if (version > SHORE_WIRE_VERSION)
        return fail(SHORE_TOO_NEW,
                    "a message has protocol version %lld, but its receiver speaks version %d; upgrade that", version,
                    SHORE_WIRE_VERSION);
    if (version != SHORE_WIRE_VERSION || !letter->type || !has_id)
        return fail(SHORE_INVALID,
                    "a header must be a JSON object of at most %d bytes, with \"shore\": %d, a \"type\" and an \"id\"",
                    WIRE_LONGEST_HEADER, SHORE_WIRE_VERSION);

    json_t *text = json_object_get(letter->header, "text");
    if (text && (!wire_read_count(text, &letter->text_size) || letter->text_size > letter->size))
        return fail(SHORE_INVALID,
                    "\"text\" must be a number of bytes within the payload, which has %" PRIu64 " in at most %d frames",
                    letter->size, SHORE_MAX_FRAMES);
    return SHORE_OK;
}

void letter_close(struct letter *letter)
{
    if (letter->message.frames)
        letter->network->discard(&letter->message);
    json_decref(letter->header);
    *letter = (struct letter){0};
}

/* `depth` is the present one. */
static void measure_unquoted(char character, struct text_measure *measure, int64_t *depth)
{
    if (character == ',' || character == ':') {
        measure->cost += COST_OF_VALUE;
    } else if (character == '{' || character == '[') {
        measure->cost += COST_OF_CONTAINER;
        ++*depth;
        measure->depth = MAX(measure->depth, *depth);
    } else if (character == '}' || character == ']') {
        --*depth;
    }
}

struct text_measure letter_measure_text(const struct letter *letter)
{
    struct text_measure measure = {COST_OF_BYTE * letter->text_size};
    uint64_t left = letter->text_size;
    int64_t depth = 0;
    bool quoted = false;
    bool escaped = false;

    for (const shore_frame *frame = letter->message.frames->next; left > 0; frame = frame->next) {
        const char *text = frame->bytes.data;
        for (size_t i = 0; i < frame->bytes.size && left > 0; i++, left--) {
            if (!quoted)
                measure_unquoted(text[i], &measure, &depth);
            quoted ^= text[i] == '"' && !escaped;
            escaped = text[i] == '\\' && !escaped;
        }
    }
    return measure;
}

shore_status letter_read_text(const struct letter *letter, json_t **text)
{
    SHORE_AUTO_FREE char *room = malloc(letter->text_size + 1);
    json_error_t error;

    *text = letter->text_size == 0 ? json_object() : NULL;
    if (!room || letter->text_size == 0)
        return *text ? SHORE_OK : fail_memory();

    errno = 0;
    json_auto_t *parsed = json_loadb(shore_payload_bytes(&letter->message, 0, letter->text_size, room),
                                     letter->text_size, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    if (!parsed && errno == ENOMEM)
        return fail_memory();
    if (!parsed)
        return fail(SHORE_INVALID, "a message's text is not valid JSON at character %d: %s", error.position,
                    error.text);
    if (!json_is_object(parsed))
        return fail(SHORE_INVALID, "a message's text must be a JSON object");
    *text = json_incref(parsed);
    return SHORE_OK;
}

json_t *wire_header(const char *type, uint64_t id)
{
    return json_pack("{s:i, s:s, s:I}", "shore", SHORE_WIRE_VERSION, "type", type, "id", (json_int_t)id);
}

shore_status wire_seal(struct envelope *envelope, json_t *header, const char *text, shore_bytes attachment)
{
    size_t text_size = text ? strlen(text) : 0;

    if (text && wire_set_count(header, "text", text_size) != 0)
        return fail_memory();
    size_t size = json_dumpb(header, envelope->header, sizeof envelope->header, JSON_COMPACT);
    if (size == 0)
        return fail_memory();
    if (size > sizeof envelope->header)
        return fail(SHORE_TOO_LARGE, "a message's header has at most %d bytes", WIRE_LONGEST_HEADER);

    envelope->parts[0] = (shore_bytes){envelope->header, size};
    envelope->parts[1] = (shore_bytes){text, text_size};
    envelope->parts[2] = attachment;
    return SHORE_OK;
}

int wire_set_count(json_t *object, const char *key, uint64_t count)
{
    return json_object_set_new_nocheck(object, key, json_integer((json_int_t)count));
}

int wire_set_pair(json_t *object, const char *key, uint64_t first, uint64_t second)
{
    return json_object_set_new_nocheck(object, key, json_pack("[I, I]", (json_int_t)first, (json_int_t)second));
}

bool wire_read_count(json_t *value, uint64_t *count)
{
    if (!json_is_integer(value) || (uint64_t)json_integer_value(value) > SHORE_ROW_LIMIT)
        return false;
    *count = (uint64_t)json_integer_value(value);
    return true;
}

bool wire_read_pair(json_t *list, uint64_t *first, uint64_t *second)
{
    return json_array_size(list) == 2 && wire_read_count(json_array_get(list, 0), first) &&
           wire_read_count(json_array_get(list, 1), second);
}

shore_status wire_read_layout(json_t *object, shore_cells *cells)
{
    json_t *shape = json_object_get(object, "shape");
    bool valid = json_is_array(shape) && json_array_size(shape) <= SHORE_MAX_DIMS;

    cells->datatype = shore_datatype_named(json_string_value(json_object_get(object, "datatype")));
    cells->ndim = valid ? (uint32_t)json_array_size(shape) : 0;
    memset(cells->shape, 0, sizeof cells->shape);
    for (uint32_t axis = 0; axis < cells->ndim; axis++)
        valid &= wire_read_count(json_array_get(shape, axis), &cells->shape[axis]);
    if (valid && cells->datatype)
        return SHORE_OK;
    return fail(SHORE_INVALID, "cells need the name of a \"datatype\", and a \"shape\" of at most %d lengths",
                SHORE_MAX_DIMS);
}
