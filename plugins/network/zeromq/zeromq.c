/* The message network `zeromq`: a ROUTER for each URL that a daemon listens on, and a DEALER for each channel. */
#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "curve.h"
#include "multipart.h"
#include "network.h"

enum {
    SPARE_DESCRIPTORS = 16, /* twice what a context and its first connection take */
    MOST_SOCKETS = 8192     /* a channel takes three until it has been answered */
};

/* libzmq aborts the process if it starts its threads and finds no descriptor for them. */
static shore_status check_descriptors(const shore_host *host)
{
    int spares[SPARE_DESCRIPTORS];
    size_t count = 0;

    while (count < SPARE_DESCRIPTORS && (spares[count] = eventfd(0, EFD_CLOEXEC)) >= 0)
        count++;
    shore_status status = count < SPARE_DESCRIPTORS ? host->fail_errno(errno, "cannot start ZeroMQ") : SHORE_OK;
    while (count > 0)
        close(spares[--count]);
    return status;
}

static shore_status zeromq_open(const shore_host *host, json_t *config, void **instance)
{
    (void)config;
    shore_status status = check_descriptors(host);
    if (status != SHORE_OK)
        return status;

    struct network *network = calloc(1, sizeof *network);
    if (!network)
        return host->fail(SHORE_NO_MEMORY, "out of memory");

    *network = (struct network){host, zmq_ctx_new()};
    if (!network->context) {
        free(network);
        return host->fail_errno(errno, "cannot start ZeroMQ");
    }
    zmq_ctx_set(network->context, ZMQ_MAX_SOCKETS, MOST_SOCKETS);
    *instance = network;
    return SHORE_OK;
}

static void zeromq_close(void *instance)
{
    struct network *network = instance;

    server_close(network);
    while (zmq_ctx_term(network->context) != 0 && errno == EINTR)
        continue;
    free(network);
}

SHORE_EXPORT const shore_message_network shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(message_network, "zeromq"), .open = zeromq_open, .close = zeromq_close},
    .make_keys = curve_make_keys,
    .discard = multipart_discard,
    .listen = server_listen,
    .receive = server_receive,
    .await = server_await,
    .wake = server_wake,
    .send = server_send,
    .is_connected = server_is_connected,
    .connect = channel_connect,
    .post = channel_post,
    .collect = channel_collect,
    .reclaim = channel_reclaim,
    .disconnect = channel_disconnect,
    .await_channels = channel_await,
};
