/* The messages that daemons exchange, as docs/protocol.md has them. */
#ifndef SHORE_P2P_MESSAGE_H
#define SHORE_P2P_MESSAGE_H

#include <shore/network.h>

/* A new header for a text of this size. `to` may be NULL. */
json_t *message_new_header(const char *type, json_int_t id, size_t text_size, const char *to);

/* New objects; NULL if the message has none that can be read. */
json_t *message_read_header(const shore_message *message);
json_t *message_read_text(const shore_message *message, json_t *header);

/* Never waits. `text` may be NULL. */
void message_post(const shore_message_network *network, void *channel, json_t *header, const char *text);

/* Sets `parts` to the frames of a message, with room for SHORE_MAX_FRAMES. Returns their number. */
size_t message_parts(const shore_message *message, shore_bytes *parts);

#endif
