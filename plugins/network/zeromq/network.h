/* An instance of the message network `zeromq`, and its callbacks. <shore/network.h> states their contracts. */
#ifndef SHORE_ZEROMQ_NETWORK_H
#define SHORE_ZEROMQ_NETWORK_H

#include <zmq.h>

#include <shore/network.h>

struct network {
    const shore_host *host;
    void *context;
    struct server *server; /* NULL until it listens */
};

/* False if the option was refused. */
static inline bool set_number(void *socket, int option, int value)
{
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

/* Has the kernel find out, within a minute, that the host at the other end is gone. */
static inline bool set_keepalive(void *socket)
{
    return set_number(socket, ZMQ_TCP_KEEPALIVE, 1) && set_number(socket, ZMQ_TCP_KEEPALIVE_IDLE, 30) &&
           set_number(socket, ZMQ_TCP_KEEPALIVE_INTVL, 5) && set_number(socket, ZMQ_TCP_KEEPALIVE_CNT, 6);
}

shore_status server_listen(void *instance, const char *url, const shore_guard *guard, char **location);
bool server_receive(void *instance, shore_message *message);
void server_await(void *instance, double seconds);
void server_wake(void *instance);
bool server_send(void *instance, const shore_peer *peer, const shore_bytes *parts, size_t count);
bool server_is_connected(void *instance, const shore_peer *peer);
/* Shuts the context down too. */
void server_close(struct network *network);

shore_status channel_connect(void *instance, const char *url, const shore_key_pair *keys, const shore_key *server_key,
                             void **out);
void channel_post(void *state, const shore_bytes *parts, size_t count, bool lend);
shore_status channel_collect(void *state, double seconds, shore_message *message);
bool channel_reclaim(void *state, double seconds);
void channel_disconnect(void *state);
void channel_await(void *instance, void *const *channels, size_t count, int bell, double seconds);

#endif
