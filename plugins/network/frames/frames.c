/* The data network `frames`: each piece travels with the message that announces it, in frames of its own. */
#include <shore/network.h>

static shore_status frames_send(void *instance, const shore_pairing *pairing, shore_bytes piece, json_t *note,
                                shore_bytes *attachment)
{
    (void)instance;
    (void)pairing;
    (void)note;
    *attachment = piece;
    return SHORE_OK;
}

static shore_status frames_receive(void *instance, const shore_pairing *pairing, json_t *note,
                                   const shore_message *message, shore_locator attached, size_t size, void *room,
                                   const void **data)
{
    const shore_host *host = instance;

    (void)pairing;
    (void)note;
    if (attached.size != size)
        return host->fail(SHORE_INVALID, "a piece of %zu bytes came with %zu", size, (size_t)attached.size);
    *data = shore_payload_bytes(message, attached.offset, size, room);
    return SHORE_OK;
}

SHORE_EXPORT const shore_data_network shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(data_network, "frames")},
    .send = frames_send,
    .receive = frames_receive,
};
