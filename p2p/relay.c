/* The proxy. A client's connection gets a tunnel: a connection to the peer, and a thread that alone uses it. */
#include "relay.h"

#include <sys/eventfd.h>
#include <sys/queue.h>
#include <unistd.h>

#include "message.h"
#include "peers.h"

/* In seconds. */
#define CHECK_PERIOD 0.5

/* Bytes that a client may send with no word from the peer. An honest one waits long before. */
#define MOST_UNANSWERED SHORE_MIB(128)

struct parcel {
    STAILQ_ENTRY(parcel) link;
    char *header;
    shore_message message;
};

struct tunnel {
    LIST_ENTRY(tunnel) link;
    struct relay *relay;
    shore_peer client;
    json_t *entry; /* the peer's */
    int bell;

    /* Under the relay's mutex. */
    STAILQ_HEAD(, parcel) parcels;
    uint64_t unanswered;
    bool closed;
};

struct relay {
    struct cluster *cluster;
    pthread_mutex_t mutex;
    pthread_cond_t emptied;
    LIST_HEAD(, tunnel) tunnels;
};

struct relay *relay_new(struct cluster *cluster)
{
    struct relay *relay = malloc(sizeof *relay);

    if (relay)
        *relay = (struct relay){cluster, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    return relay;
}

static const shore_messenger *messenger_of(const struct tunnel *tunnel)
{
    return &tunnel->relay->cluster->node->clients;
}

static struct parcel *next_parcel(struct tunnel *tunnel)
{
    SHORE_LOCKED(&tunnel->relay->mutex);
    struct parcel *parcel = STAILQ_FIRST(&tunnel->parcels);

    if (parcel)
        STAILQ_REMOVE_HEAD(&tunnel->parcels, link);
    return parcel;
}

/* With no channel they are dropped. */
static void pass_parcels(struct tunnel *tunnel, void *channel)
{
    const shore_message_network *network = messenger_of(tunnel)->network;
    shore_bytes parts[SHORE_MAX_FRAMES];

    for (struct parcel *parcel; (parcel = next_parcel(tunnel));) {
        size_t count = message_parts(&parcel->message, parts);

        parts[0] = (shore_bytes){parcel->header, strlen(parcel->header)};
        if (channel)
            network->post(channel, parts, count, false);
        network->discard(&parcel->message);
        free(parcel->header);
        free(parcel);
    }
}

/* False once the tunnel is of no more use. */
static bool pass_back(struct tunnel *tunnel, void *channel)
{
    const shore_messenger *clients = messenger_of(tunnel);
    shore_bytes parts[SHORE_MAX_FRAMES];
    shore_message message;
    bool heard = false;

    while (clients->network->collect(channel, 0, &message) == SHORE_OK) {
        clients->network->send(clients->instance, &tunnel->client, parts, message_parts(&message, parts));
        clients->network->discard(&message);
        heard = true;
    }

    SHORE_LOCKED(&tunnel->relay->mutex);
    if (heard)
        tunnel->unanswered = 0;
    return !tunnel->closed && !tunnel->relay->cluster->closing &&
           clients->network->is_connected(clients->instance, &tunnel->client);
}

static void destroy(struct tunnel *tunnel)
{
    struct relay *relay = tunnel->relay;

    pthread_mutex_lock(&relay->mutex);
    tunnel->closed = true;
    pthread_mutex_unlock(&relay->mutex);
    pass_parcels(tunnel, NULL);

    SHORE_LOCKED(&relay->mutex);
    LIST_REMOVE(tunnel, link);
    close(tunnel->bell);
    json_decref(tunnel->entry);
    free(tunnel);
    pthread_cond_signal(&relay->emptied);
}

static void *serve(void *argument)
{
    struct tunnel *tunnel = argument;
    const shore_messenger *clients = messenger_of(tunnel);
    const shore_key_pair *keys = tunnel->relay->cluster->node->keys;
    void *channel = NULL;

    if (clients->network->connect(clients->instance, text_of(tunnel->entry, "url"), keys,
                                  keys ? &keys->public_key : NULL, &channel) == SHORE_OK) {
        do {
            pass_parcels(tunnel, channel);
            clients->network->await_channels(clients->instance, &channel, 1, tunnel->bell, CHECK_PERIOD);
            eventfd_read(tunnel->bell, &(eventfd_t){0});
        } while (pass_back(tunnel, channel));
        clients->network->disconnect(channel);
    }
    destroy(tunnel);
    return NULL;
}

static struct tunnel *dig(struct relay *relay, const shore_peer *client, json_t *entry)
{
    struct tunnel *tunnel = calloc(1, sizeof *tunnel);
    pthread_t thread;

    if (!tunnel)
        return NULL;
    *tunnel = (struct tunnel){
        .relay = relay, .client = *client, .entry = entry, .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    STAILQ_INIT(&tunnel->parcels);
    if (tunnel->bell >= 0 && relay->cluster->host->start_thread(&thread, "shore-relay", serve, tunnel) == SHORE_OK) {
        pthread_detach(thread);
        json_incref(entry);
        LIST_INSERT_HEAD(&relay->tunnels, tunnel, link);
        return tunnel;
    }
    if (tunnel->bell >= 0)
        close(tunnel->bell);
    free(tunnel);
    return NULL;
}

/* A connection has one tunnel, so that they are as few as connections. A peer that starts again has a new entry. */
static struct tunnel *find_tunnel(struct relay *relay, const shore_peer *client, json_t *entry)
{
    struct tunnel *tunnel;

    LIST_FOREACH(tunnel, &relay->tunnels, link) {
        if (tunnel->closed || memcmp(&tunnel->client, client, sizeof *client) != 0)
            continue;
        if (tunnel->entry == entry && tunnel->unanswered <= MOST_UNANSWERED)
            return tunnel;
        tunnel->closed = true;
        eventfd_write(tunnel->bell, 1);
    }
    return dig(relay, client, entry);
}

void relay_pass(void *instance, const char *peer, json_t *header, shore_message *message)
{
    struct cluster *cluster = instance;
    json_auto_t *entry = peers_find(cluster->peers, peer);
    SHORE_AUTO_FREE struct parcel *parcel = entry ? calloc(1, sizeof *parcel) : NULL;
    SHORE_LOCKED(&cluster->relay->mutex);

    struct tunnel *tunnel = parcel ? find_tunnel(cluster->relay, &message->peer, entry) : NULL;
    if (!tunnel || !(parcel->header = shore_json_text(header, JSON_COMPACT)))
        return;

    for (const shore_frame *frame = message->frames; frame; frame = frame->next)
        tunnel->unanswered += frame->bytes.size;
    parcel->message = *message;
    message->frames = NULL;
    STAILQ_INSERT_TAIL(&tunnel->parcels, parcel, link);
    parcel = NULL;
    eventfd_write(tunnel->bell, 1);
}

void relay_destroy(struct relay *relay)
{
    struct tunnel *tunnel;

    if (!relay)
        return;
    pthread_mutex_lock(&relay->mutex);
    LIST_FOREACH(tunnel, &relay->tunnels, link)
        eventfd_write(tunnel->bell, 1);
    while (!LIST_EMPTY(&relay->tunnels))
        pthread_cond_wait(&relay->emptied, &relay->mutex);
    pthread_mutex_unlock(&relay->mutex);
    free(relay);
}
