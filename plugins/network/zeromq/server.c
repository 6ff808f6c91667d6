/* The daemon's side: ROUTER sockets that any thread may use, so that the one which receives a task can run it.
 *
 * A socket's descriptor signals only that its state has changed, and any use of the socket may swallow that. So whoever
 * has used one looks whether messages are left, and wakes a sleeper for them.
 */
#include <errno.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "curve.h"
#include "endpoint.h"
#include "multipart.h"

enum {
    MOST_LISTENERS = 16,
    MOST_UNREAD = 2 * SHORE_MIN_UNREAD, /* to or from one peer; libzmq counts up to half as unread after they left */
    CURVE_OVERHEAD = 64,
    HANDSHAKE_MS = 10000,
    LINGER_MS = 1000,
    LONGEST_ROUTING_ID = 40
};

/* Waking a sleeping core takes as long as a small task, and a client often follows a reply with its next request at
 * once. So a thread polls until this many seconds after it last sent a message. */
#define POLL_TIME 300e-6

static _Thread_local double sent_at;

struct listener {
    void *socket;
    pthread_mutex_t mutex;
    shore_proof proof;
    char *path; /* of an ipc socket */
};

struct server {
    int sleepers; /* epoll */
    int bell;     /* eventfd */
    struct doorkeeper doorkeeper;
    struct listener listeners[MOST_LISTENERS];
    size_t count;
    size_t turn;
};

/* libzmq tells nobody of a disconnection, and lets a later peer claim the routing id. The inode behind the descriptor
 * shows whether the connection is still the same. */
struct address {
    uint64_t inode;
    int descriptor;
    unsigned char listener;
    unsigned char length;
    unsigned char routing_id[LONGEST_ROUTING_ID];
};

_Static_assert(sizeof(struct address) <= sizeof(((shore_peer *)NULL)->address), "a peer holds its address");

static bool watch(const struct server *server, int descriptor)
{
    return epoll_ctl(server->sleepers, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){EPOLLIN | EPOLLET}) == 0;
}

static shore_status start(struct network *network, const shore_guard *guard)
{
    struct server *server = network->server = calloc(1, sizeof *server);
    if (!server)
        return network->host->fail(SHORE_NO_MEMORY, "out of memory");

    server->sleepers = epoll_create1(EPOLL_CLOEXEC);
    server->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (server->sleepers < 0 || server->bell < 0 || !watch(server, server->bell))
        return network->host->fail_errno(errno, "cannot wait for messages");
    return doorkeeper_start(&server->doorkeeper, network, guard);
}

/* Without a ZAP domain, libzmq would take stray bytes for messages of its oldest protocol. */
static bool configure(void *socket, shore_proof proof, const shore_guard *guard)
{
    int64_t largest = LARGEST_FRAME + CURVE_OVERHEAD;

    if (proof == SHORE_PROOF_KEY && !(set_number(socket, ZMQ_CURVE_SERVER, 1) &&
                                      curve_set_key(socket, ZMQ_CURVE_SECRETKEY, &guard->keys->secret_key)))
        return false;
    return zmq_setsockopt(socket, ZMQ_ZAP_DOMAIN, "shore", strlen("shore")) == 0 &&
           zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &largest, sizeof largest) == 0 &&
           set_number(socket, ZMQ_ROUTER_MANDATORY, 1) && set_number(socket, ZMQ_RCVHWM, MOST_UNREAD) &&
           set_number(socket, ZMQ_SNDHWM, MOST_UNREAD) && set_number(socket, ZMQ_HANDSHAKE_IVL, HANDSHAKE_MS) &&
           set_number(socket, ZMQ_LINGER, LINGER_MS) && set_keepalive(socket);
}

static shore_status add_listener(struct network *network, const char *url, const struct endpoint *endpoint,
                                 const shore_guard *guard, char **location)
{
    struct server *server = network->server;
    int descriptor;
    int signal;

    shore_status status = endpoint_listen(network->host, endpoint, &descriptor, location);
    if (status != SHORE_OK)
        return status;

    shore_proof remote_proof = guard->insecure ? SHORE_PROOF_NONE : SHORE_PROOF_KEY;
    struct listener *listener = &server->listeners[server->count++];
    *listener = (struct listener){zmq_socket(network->context, ZMQ_ROUTER), PTHREAD_MUTEX_INITIALIZER,
                                  endpoint->path ? SHORE_PROOF_OWNER : remote_proof,
                                  endpoint->path ? realpath(endpoint->path, NULL) : NULL};

    void *socket = listener->socket;
    if (socket && configure(socket, listener->proof, guard) && set_number(socket, ZMQ_USE_FD, descriptor) &&
        zmq_getsockopt(socket, ZMQ_FD, &signal, &(size_t){sizeof signal}) == 0 && watch(server, signal) &&
        zmq_bind(socket, url) == 0)
        return SHORE_OK;
    close(descriptor);
    return network->host->fail(SHORE_IO, "ZeroMQ refuses: %s", zmq_strerror(errno));
}

shore_status server_listen(void *instance, const char *url, const shore_guard *guard, char **location)
{
    struct network *network = instance;
    const shore_host *host = network->host;
    struct endpoint endpoint;

    shore_status status = endpoint_parse(host, url, &endpoint);
    if (status == SHORE_OK && !endpoint.path && !guard->keys && !guard->insecure)
        return host->fail(SHORE_BAD_CONFIG,
                          "TCP needs keys: make them with `shore keygen`, and set \"daemon.key\" in the "
                          "configuration. Or let anyone in, with --insecure");
    if (status == SHORE_OK && !network->server)
        status = start(network, guard);
    if (status == SHORE_OK && network->server->count == MOST_LISTENERS)
        return host->fail(SHORE_TOO_LARGE, "a daemon listens on at most %d URLs", MOST_LISTENERS);
    return status == SHORE_OK ? add_listener(network, url, &endpoint, guard, location) : status;
}

void server_close(struct network *network)
{
    struct server *server = network->server;

    if (!server)
        return;
    for (struct listener *listener = server->listeners; listener < server->listeners + server->count; listener++) {
        if (listener->path)
            unlink(listener->path);
        free(listener->path);
        zmq_close(listener->socket);
    }
    zmq_ctx_shutdown(network->context);
    doorkeeper_stop(&server->doorkeeper);
    close(server->sleepers);
    close(server->bell);
    free(server);
}

void server_await(void *instance, double seconds)
{
    const struct network *network = instance;
    struct epoll_event event;

    while (network->host->now() < sent_at + POLL_TIME) {
        sched_yield();
        if (epoll_wait(network->server->sleepers, &event, 1, 0) > 0)
            return;
    }
    epoll_wait(network->server->sleepers, &event, 1, (int)(seconds * 1e3));
}

/* The bell is never read: each write is an edge. */
void server_wake(void *instance)
{
    eventfd_write(((struct network *)instance)->server->bell, 1);
}

static void leave(struct network *network, struct listener *listener)
{
    int events = 0;

    zmq_getsockopt(listener->socket, ZMQ_EVENTS, &events, &(size_t){sizeof events});
    pthread_mutex_unlock(&listener->mutex);
    if (events & ZMQ_POLLIN)
        server_wake(network);
}

static uint64_t inode_of(int descriptor)
{
    struct stat file;

    return fstat(descriptor, &file) == 0 && S_ISSOCK(file.st_mode) ? file.st_ino : 0;
}

/* False if the sender has gone, and so cannot be owed anything. */
static bool identify(const struct listener *listener, struct address *address, shore_message *message)
{
    const zmq_msg_t *first = multipart_first(message);
    const char *key = listener->proof == SHORE_PROOF_KEY ? zmq_msg_gets(first, "User-Id") : "";

    address->descriptor = zmq_msg_get(first, ZMQ_SRCFD);
    address->inode = inode_of(address->descriptor);
    if (!key || address->inode == 0)
        return false;

    message->proof = listener->proof;
    snprintf(message->key.text, sizeof message->key.text, "%s", key);
    message->peer = (shore_peer){address->inode};
    memcpy(message->peer.address, address, sizeof *address);
    return true;
}

static bool receive_from(struct network *network, size_t index, shore_message *message)
{
    struct listener *listener = &network->server->listeners[index];
    struct address address;

    memset(&address, 0, sizeof address); /* padding too */
    pthread_mutex_lock(&listener->mutex);
    int length = zmq_recv(listener->socket, address.routing_id, sizeof address.routing_id, ZMQ_DONTWAIT);
    if (length < 0) {
        pthread_mutex_unlock(&listener->mutex);
        return false;
    }
    bool received = multipart_receive(listener->socket, ZMQ_DONTWAIT, message);
    leave(network, listener);

    address.listener = (unsigned char)index;
    address.length = (unsigned char)length;
    if (received && length <= LONGEST_ROUTING_ID && identify(listener, &address, message))
        return true;
    multipart_discard(message);
    return false;
}

bool server_receive(void *instance, shore_message *message)
{
    struct network *network = instance;
    struct server *server = network->server;
    bool received = false;

    /* Each listener is looked at, since any of them may be what woke this thread. */
    server->turn++;
    for (size_t i = 0; i < server->count; i++) {
        size_t index = (server->turn + i) % server->count;
        if (received) {
            pthread_mutex_lock(&server->listeners[index].mutex);
            leave(network, &server->listeners[index]);
        } else {
            received = receive_from(network, index, message);
        }
    }
    return received;
}

bool server_is_connected(void *instance, const shore_peer *peer)
{
    struct address address;

    (void)instance;
    memcpy(&address, peer->address, sizeof address);
    return inode_of(address.descriptor) == address.inode;
}

bool server_send(void *instance, const shore_peer *peer, const shore_bytes *parts, size_t count)
{
    struct network *network = instance;
    struct address address;

    memcpy(&address, peer->address, sizeof address);
    struct listener *listener = &network->server->listeners[address.listener];

    pthread_mutex_lock(&listener->mutex);
    bool sent = server_is_connected(instance, peer) &&
                zmq_send(listener->socket, address.routing_id, address.length, ZMQ_DONTWAIT | ZMQ_SNDMORE) >= 0 &&
                multipart_send(listener->socket, parts, count, NULL);
    leave(network, listener);
    sent_at = network->host->now();
    return sent;
}
