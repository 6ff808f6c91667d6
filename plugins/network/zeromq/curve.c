/* CURVE keys, and the thread that tells libzmq which of them may connect (ZAP, ZeroMQ RFC 27). */
#include "curve.h"

#include <errno.h>

#include "multipart.h"

enum {
    KEY_SIZE = SHORE_KEY_DIGITS / 2,
    Z85_KEY_SIZE = KEY_SIZE * 5 / 4 + 1
};

/* The frames of a request. */
enum {
    ZAP_VERSION,
    ZAP_REQUEST_ID,
    ZAP_MECHANISM = 5,
    ZAP_KEY,
    ZAP_FRAMES
};

static shore_key key_of(const unsigned char *bytes)
{
    shore_key key;

    for (size_t i = 0; i < KEY_SIZE; i++)
        snprintf(key.text + 2 * i, 3, "%02x", bytes[i]);
    return key;
}

shore_status curve_make_keys(void *instance, shore_key_pair *keys)
{
    const struct network *network = instance;
    char public_key[Z85_KEY_SIZE];
    char secret_key[Z85_KEY_SIZE];
    unsigned char bytes[KEY_SIZE];

    if (zmq_curve_keypair(public_key, secret_key) != 0)
        return network->host->fail(SHORE_UNSUPPORTED, "this libzmq was built without CURVE");
    keys->public_key = key_of(zmq_z85_decode(bytes, public_key));
    keys->secret_key = key_of(zmq_z85_decode(bytes, secret_key));
    return SHORE_OK;
}

bool curve_set_key(void *socket, int option, const shore_key *key)
{
    unsigned char bytes[KEY_SIZE];

    for (size_t i = 0; i < KEY_SIZE; i++)
        bytes[i] = (unsigned char)strtoul((char[]){key->text[2 * i], key->text[2 * i + 1], '\0'}, NULL, 16);
    return zmq_setsockopt(socket, option, bytes, sizeof bytes) == 0;
}

/* A request without a key comes from a listener that asks for none. */
static void answer(const struct doorkeeper *doorkeeper, const shore_message *request)
{
    const shore_guard *guard = doorkeeper->guard;
    shore_bytes asked[ZAP_FRAMES] = {0};
    size_t count = 0;
    shore_key key = {""};

    for (const shore_frame *frame = request->frames; frame && count < ZAP_FRAMES; frame = frame->next)
        asked[count++] = frame->bytes;
    if (asked[ZAP_KEY].size == KEY_SIZE)
        key = key_of(asked[ZAP_KEY].data);
    bool admitted = count == ZAP_MECHANISM + 1 || (*key.text && guard->admits(guard->context, &key));

    shore_bytes frames[] = {asked[ZAP_VERSION],
                            asked[ZAP_REQUEST_ID],
                            {admitted ? "200" : "400", 3},
                            {"", 0},
                            {key.text, strlen(key.text)},
                            {"", 0}};
    for (size_t i = 0; i < SHORE_COUNT(frames); i++)
        zmq_send(doorkeeper->socket, frames[i].data, frames[i].size, i + 1 < SHORE_COUNT(frames) ? ZMQ_SNDMORE : 0);
}

static void *keep_door(void *argument)
{
    struct doorkeeper *doorkeeper = argument;
    shore_message request;

    for (;;) {
        /* The socket takes no further request until this one is answered, even if none of it could be kept. */
        if (multipart_receive(doorkeeper->socket, 0, &request) || request.out_of_memory)
            answer(doorkeeper, &request);
        else if (errno == ETERM)
            return NULL;
        multipart_discard(&request);
    }
}

shore_status doorkeeper_start(struct doorkeeper *doorkeeper, const struct network *network, const shore_guard *guard)
{
    void *socket = zmq_socket(network->context, ZMQ_REP);

    *doorkeeper = (struct doorkeeper){socket, guard};
    bool bound = socket && set_number(socket, ZMQ_LINGER, 0) && zmq_bind(socket, "inproc://zeromq.zap.01") == 0;
    shore_status status = bound ? network->host->start_thread(&doorkeeper->thread, "shore-door", keep_door, doorkeeper)
                                : network->host->fail_errno(errno, "cannot start to check keys");
    if (status != SHORE_OK) {
        zmq_close(socket);
        doorkeeper->socket = NULL;
    }
    return status;
}

void doorkeeper_stop(struct doorkeeper *doorkeeper)
{
    if (!doorkeeper->socket)
        return;
    pthread_join(doorkeeper->thread, NULL);
    zmq_close(doorkeeper->socket);
}
