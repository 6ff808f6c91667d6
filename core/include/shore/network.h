/* Networks join a client to a daemon. A message network carries requests and replies; a data network moves cells.
 *
 * Both sides load the same plugins, which have the thread model SHORE_THREADS_PARALLEL. A forked child opens instances
 * of its own, and never touches those that it inherits.
 */
#ifndef SHORE_NETWORK_H
#define SHORE_NETWORK_H

#include <shore/extent.h>

enum {
    SHORE_KEY_DIGITS = 64,
    SHORE_MAX_FRAMES = 1024,
    SHORE_MIN_UNREAD = 48 /* messages that a peer may leave unread before `send` fails */
};

/* In lower-case hexadecimal digits. */
typedef struct {
    char text[SHORE_KEY_DIGITS + 1];
} shore_key;

typedef struct {
    shore_key public_key;
    shore_key secret_key;
} shore_key_pair;

/* A connection to the daemon. Two are the same if their bytes are. */
typedef struct {
    uint64_t hash;
    unsigned char address[56];
} shore_peer;

typedef enum {
    SHORE_PROOF_NONE,
    SHORE_PROOF_KEY,
    SHORE_PROOF_OWNER, /* it came through something that only the daemon's user can open */
} shore_proof;

typedef struct shore_frame shore_frame;
struct shore_frame {
    shore_frame *next;
    shore_bytes bytes;
};

/* The first frame is the header. The others together are the payload, wherever it was cut. */
typedef struct {
    shore_frame *frames;
    shore_peer peer; /* these three are set on the daemon's side */
    shore_proof proof;
    shore_key key;
    bool out_of_memory; /* so it has only its first frame */
} shore_message;

/* Bytes that the payload has: where they are if they lie in one frame, else copied to `room`. */
static inline const void *shore_payload_bytes(const shore_message *message, size_t offset, size_t size, void *room)
{
    size_t done = 0;

    for (const shore_frame *frame = message->frames->next; frame && done < size; frame = frame->next) {
        if (offset >= frame->bytes.size) {
            offset -= frame->bytes.size;
            continue;
        }

        const char *start = (const char *)frame->bytes.data + offset;
        size_t length = frame->bytes.size - offset;
        if (length >= size && done == 0)
            return start;
        length = length < size - done ? length : size - done;
        memcpy((char *)room + done, start, length);
        done += length;
        offset = 0;
    }
    return room;
}

/* Who may connect from beyond the daemon's own user. It outlives the instance. */
typedef struct {
    const shore_key_pair *keys; /* NULL: nobody, unless it is insecure */
    bool insecure;              /* anybody, with no proof */
    bool (*admits)(void *context, const shore_key *key);
    void *context;
} shore_guard;

/* Messages on a connection keep their order, and are lost only with it. In `parts`, the first is the header. */
typedef struct {
    shore_plugin plugin;

    shore_status (*make_keys)(void *instance, shore_key_pair *keys);
    /* Frees a message that was received or collected. */
    void (*discard)(shore_message *message);

    /* The daemon's side. All calls of `listen` come first. The caller frees *location, the URL to connect to. */
    shore_status (*listen)(void *instance, const char *url, const shore_guard *guard, char **location);
    /* False at once if there is no message. One thread at a time calls it. */
    bool (*receive)(void *instance, shore_message *message);
    /* Sleeps until there may be a message. Each call of `wake` ends one sleep, now or the next. */
    void (*await)(void *instance, double seconds);
    void (*wake)(void *instance);
    /* Never waits. False if the peer is gone, or has left too much unread. */
    bool (*send)(void *instance, const shore_peer *peer, const shore_bytes *parts, size_t count);
    bool (*is_connected)(void *instance, const shore_peer *peer);

    /* The client's side. One thread at a time uses a channel, which connects, and connects again, by itself. The keys
     * may both be NULL. */
    shore_status (*connect)(void *instance, const char *url, const shore_key_pair *keys, const shore_key *server_key,
                            void **channel);
    /* Never waits. With `lend`, the last part may be read until `reclaim` succeeds or `disconnect` returns. */
    void (*post)(void *channel, const shore_bytes *parts, size_t count, bool lend);
    /* If no message comes in time: SHORE_NOT_FOUND if nothing listens, SHORE_BUSY if it hangs up, else SHORE_TIMEOUT.
     * Any other failure is final. With no seconds it does not wait. */
    shore_status (*collect)(void *channel, double seconds, shore_message *message);
    bool (*reclaim)(void *channel, double seconds);
    /* Drops what has not been sent. */
    void (*disconnect)(void *channel);
    /* Sleeps until one of the channels may have a message, or the descriptor `bell` can be read. */
    void (*await_channels)(void *instance, void *const *channels, size_t count, int bell, double seconds);

    /* Only for a network among processes that were launched together, whose `listen` takes no URL and no guard. All
     * call it, and each has every one's text added to its list, in the same order. */
    shore_status (*gather)(void *instance, const char *text, json_t *all);
} shore_message_network;

/* What a data network has set up between one client and the daemon. */
typedef struct {
    void *state;
    char *memory; /* a mapping that both sides share, or NULL */
    size_t size;
    shore_counters counters; /* on the client's side: the daemon's, if it can see them */
} shore_pairing;

/* A data network either shares memory, in which the core then passes cells, or carries them with `send` and `receive`.
 */
typedef struct {
    shore_plugin plugin;

    /* Pairing, if the network needs it: the client offers, the daemon accepts, the client confirms. A failure only
     * leaves the network unused. `part` follows each offer or accept that succeeded. */
    shore_status (*offer)(void *instance, shore_pairing *pairing, json_t *offer);
    shore_status (*accept)(void *instance, json_t *offer, shore_counters counters, shore_pairing *pairing,
                           json_t *answer);
    shore_status (*confirm)(void *instance, json_t *answer, shore_pairing *pairing);
    void (*part)(void *instance, shore_pairing *pairing);

    /* A message announces each piece. `send` may add keys to its `note`, and have bytes attached to it. */
    shore_status (*send)(void *instance, const shore_pairing *pairing, shore_bytes piece, json_t *note,
                         shore_bytes *attachment);
    /* Sets *data to the piece, which it may put in `room`. The attachment is the range `attached` of the payload. */
    shore_status (*receive)(void *instance, const shore_pairing *pairing, json_t *note, const shore_message *message,
                            shore_locator attached, size_t size, void *room, const void **data);
} shore_data_network;

#endif
