/* The client's side: a DEALER socket. libzmq retries a failed connection in silence, so until the first message comes a
 * monitor watches for the reason. */
#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "curve.h"
#include "endpoint.h"
#include "multipart.h"

enum {
    RECONNECT_MS = 50,
    RECONNECT_MAX_MS = 400,
    LOAN_POLL_US = 50,
    MONITORED = ZMQ_EVENT_CONNECT_RETRIED | ZMQ_EVENT_CLOSED | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_HANDSHAKE_SUCCEEDED |
                ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH
};

/* Waking a sleeping core takes as long as a small task. So a channel whose last message came within this many seconds
 * first polls that long for the next. */
#define POLL_TIME 1e-3

struct channel {
    const shore_host *host;
    void *socket;
    void *monitor;  /* NULL once a message has come */
    uint16_t event; /* the last that tells something */
    bool curve;
    bool prompt;
    _Atomic size_t loans;
};

static bool secure(void *socket, const shore_key_pair *keys, const shore_key *server_key)
{
    return curve_set_key(socket, ZMQ_CURVE_SERVERKEY, server_key) &&
           curve_set_key(socket, ZMQ_CURVE_PUBLICKEY, &keys->public_key) &&
           curve_set_key(socket, ZMQ_CURVE_SECRETKEY, &keys->secret_key);
}

static bool start_monitor(struct channel *channel, void *context)
{
    static _Atomic unsigned long serial;
    char url[64];

    snprintf(url, sizeof url, "inproc://monitor-%lu", ++serial);
    channel->monitor = zmq_socket(context, ZMQ_PAIR);
    return channel->monitor && set_number(channel->monitor, ZMQ_LINGER, 0) &&
           set_number(channel->monitor, ZMQ_RCVHWM, 0) && zmq_socket_monitor(channel->socket, url, MONITORED) == 0 &&
           zmq_connect(channel->monitor, url) == 0;
}

static void stop_monitor(struct channel *channel)
{
    if (!channel->monitor)
        return;
    zmq_socket_monitor(channel->socket, NULL, 0);
    zmq_close(channel->monitor);
    channel->monitor = NULL;
}

shore_status channel_connect(void *instance, const char *url, const shore_key_pair *keys, const shore_key *server_key,
                             void **out)
{
    const struct network *network = instance;
    const shore_host *host = network->host;
    struct endpoint endpoint;

    shore_status status = endpoint_parse(host, url, &endpoint);
    if (status != SHORE_OK)
        return status;
    if (endpoint.path && access(endpoint.path, W_OK) != 0 && errno == EACCES)
        return host->fail(SHORE_DENIED,
                          "the socket belongs to another user, whose daemon serves others only over tcp://");

    struct channel *channel = calloc(1, sizeof *channel);
    if (!channel)
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    *channel = (struct channel){host, zmq_socket(network->context, ZMQ_DEALER), .curve = keys && !endpoint.path};

    void *socket = channel->socket;
    if (socket && set_number(socket, ZMQ_LINGER, 0) && set_number(socket, ZMQ_RECONNECT_IVL, RECONNECT_MS) &&
        set_number(socket, ZMQ_RECONNECT_IVL_MAX, RECONNECT_MAX_MS) && set_number(socket, ZMQ_IPV6, endpoint.ipv6) &&
        set_keepalive(socket) && (!channel->curve || secure(socket, keys, server_key)) &&
        start_monitor(channel, network->context) && zmq_connect(socket, url) == 0) {
        *out = channel;
        return SHORE_OK;
    }
    status = host->fail(errno == EINVAL ? SHORE_INVALID : SHORE_IO, "cannot connect: %s", zmq_strerror(errno));
    channel_disconnect(channel);
    return status;
}

void channel_disconnect(void *state)
{
    struct channel *channel = state;

    stop_monitor(channel);
    zmq_close(channel->socket);
    while (!channel_reclaim(channel, 1))
        continue;
    free(channel);
}

/* A message that cannot be queued is lost, as one on a broken connection is. */
void channel_post(void *state, const shore_bytes *parts, size_t count, bool lend)
{
    struct channel *channel = state;

    multipart_send(channel->socket, parts, count, lend ? &channel->loans : NULL);
    /* A stream needs the cores for itself. */
    channel->prompt &= !lend;
}

bool channel_reclaim(void *state, double seconds)
{
    struct channel *channel = state;
    double deadline = channel->host->now() + seconds;

    while (channel->loans > 0 && channel->host->now() < deadline)
        usleep(LOAN_POLL_US);
    return channel->loans == 0;
}

static bool is_refusal(uint16_t event)
{
    return event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH || event == ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL;
}

static void read_events(struct channel *channel)
{
    shore_message message;

    while (multipart_receive(channel->monitor, ZMQ_DONTWAIT, &message)) {
        uint16_t event;
        memcpy(&event, message.frames->bytes.data, sizeof event);
        multipart_discard(&message);

        /* A retry follows every failure, and is the only sign of a name that does not resolve. */
        if (!is_refusal(channel->event) && (event != ZMQ_EVENT_CONNECT_RETRIED || !channel->event))
            channel->event = event;
    }
}

static shore_status explain_silence(const struct channel *channel)
{
    const shore_host *host = channel->host;
    const char *mismatch = channel->curve ? "the daemon is --insecure, or `server_key` is not its key"
                                          : "the daemon wants the options `key` and `server_key`";

    switch (channel->monitor ? channel->event : 0) {
    case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
        return host->fail(SHORE_DENIED, "the daemon does not know this key; add it to \"daemon.clients\" there");
    case ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL:
        return host->fail(SHORE_DENIED, "%s", mismatch);
    case ZMQ_EVENT_DISCONNECTED:
        return host->fail(SHORE_BUSY, "the connection is closed at once: %s, or it has too many connections", mismatch);
    case ZMQ_EVENT_CLOSED:
    case ZMQ_EVENT_CONNECT_RETRIED:
        return host->fail(SHORE_NOT_FOUND, "no daemon listens there");
    default:
        return host->fail(SHORE_TIMEOUT, "the daemon does not answer");
    }
}

static bool poll_until(struct channel *channel, double end, shore_message *message)
{
    for (; channel->host->now() < end; sched_yield()) {
        if (multipart_receive(channel->socket, ZMQ_DONTWAIT, message))
            return true;
    }
    return false;
}

static bool receive_within(struct channel *channel, double seconds, shore_message *message)
{
    double soon = channel->host->now() + POLL_TIME;

    set_number(channel->socket, ZMQ_RCVTIMEO, (int)(seconds * 1e3) + 1);
    bool received =
        (channel->prompt && poll_until(channel, soon, message)) || multipart_receive(channel->socket, 0, message);
    channel->prompt = channel->host->now() < soon;
    return received;
}

void channel_await(void *instance, void *const *channels, size_t count, int bell, double seconds)
{
    SHORE_AUTO_FREE zmq_pollitem_t *items = calloc(count + 1, sizeof *items);

    (void)instance;
    if (!items)
        return;
    for (size_t i = 0; i < count; i++)
        items[i] = (zmq_pollitem_t){((struct channel *)channels[i])->socket, .events = ZMQ_POLLIN};
    items[count] = (zmq_pollitem_t){.fd = bell, .events = ZMQ_POLLIN};
    zmq_poll(items, (int)count + 1, (long)(seconds * 1e3) + 1);
}

shore_status channel_collect(void *state, double seconds, shore_message *message)
{
    struct channel *channel = state;

    bool received = seconds > 0 ? receive_within(channel, seconds, message)
                                : multipart_receive(channel->socket, ZMQ_DONTWAIT, message);
    if (received) {
        stop_monitor(channel);
        return SHORE_OK;
    }
    if (channel->monitor)
        read_events(channel);
    return explain_silence(channel);
}
