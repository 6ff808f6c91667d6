/* The messages that daemons exchange. */
#include "message.h"

#include <shore/builtin/json.h>
#include <shore/builtin/wire.h>

json_t *message_new_header(const char *type, json_int_t id, size_t text_size, const char *to)
{
    return json_pack("{s:i, s:s, s:I, s:I, s:s*}", "shore", SHORE_WIRE_VERSION, "type", type, "id", id, "text",
                     (json_int_t)text_size, "to", to);
}

json_t *message_read_header(const shore_message *message)
{
    return json_loadb(message->frames->bytes.data, message->frames->bytes.size, 0, NULL);
}

json_t *message_read_text(const shore_message *message, json_t *header)
{
    size_t size = (size_t)json_integer_value(json_object_get(header, "text"));
    size_t payload = 0;

    for (const shore_frame *frame = message->frames->next; frame; frame = frame->next)
        payload += frame->bytes.size;
    SHORE_AUTO_FREE void *room = size > 0 && size <= payload ? malloc(size) : NULL;
    return room ? json_loadb(shore_payload_bytes(message, 0, size, room), size, JSON_ALLOW_NUL, NULL) : NULL;
}

void message_post(const shore_message_network *network, void *channel, json_t *header, const char *text)
{
    SHORE_AUTO_FREE char *dumped = shore_json_text(header, JSON_COMPACT);

    if (dumped)
        network->post(channel, (shore_bytes[]){{dumped, strlen(dumped)}, {text, text ? strlen(text) : 0}}, 2, false);
}

size_t message_parts(const shore_message *message, shore_bytes *parts)
{
    size_t count = 0;

    for (const shore_frame *frame = message->frames; frame && count < SHORE_MAX_FRAMES; frame = frame->next)
        parts[count++] = frame->bytes;
    return count;
}
