/* The message network `mpi`, among the ranks of one job: mpi://JOB/RANK. Whoever is in the job is trusted.
 *
 * A request has twice its channel's number as its tag, and what comes back has the next one. MPI cannot sleep until a
 * message comes, so waiting is polling, at intervals that grow while nothing does.
 */
#include <poll.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "world.h"

/* In seconds. */
#define SHORTEST_NAP 10e-6
#define LONGEST_NAP 1e-3
#define NAPS_PER_SILENCE 8

/* The standard promises tags up to 32767. */
enum {
    MOST_CHANNELS = 16384
};

struct inbox {
    struct packet *first;
    struct packet **end;
};

struct channel {
    struct network *network;
    int rank;
    int number;
    struct inbox inbox;
};

struct network {
    const shore_host *host;
    struct world *world;
    char prefix[32];
    _Atomic double active_at;
    atomic_bool woken;

    pthread_mutex_t mutex;
    struct inbox requests;
    int last_number;
    struct channel *channels[MOST_CHANNELS];
};

static void add(struct inbox *inbox, struct packet *packet)
{
    *(inbox->first ? inbox->end : &inbox->first) = packet;
    inbox->end = &packet->next;
}

static void empty(struct inbox *inbox)
{
    while (inbox->first) {
        struct packet *packet = inbox->first;
        inbox->first = packet->next;
        free(packet);
    }
}

/* Called with the mutex held. */
static void sort_arrivals(struct network *network)
{
    for (struct packet *packet; (packet = world_receive(network->world));) {
        struct channel *channel = network->channels[packet->tag / 2 % MOST_CHANNELS];

        network->active_at = network->host->now();
        if (packet->tag % 2 == 0)
            add(&network->requests, packet);
        else if (channel && channel->rank == packet->source)
            add(&channel->inbox, packet);
        else
            free(packet);
    }
}

static bool take(struct network *network, struct inbox *inbox, shore_message *message)
{
    SHORE_LOCKED(&network->mutex);

    if (!inbox->first)
        sort_arrivals(network);
    struct packet *packet = inbox->first;
    if (!packet)
        return false;

    int address[] = {packet->source, packet->tag};
    inbox->first = packet->next;
    *message = (shore_message){packet->frames, {(uint64_t)packet->source}, SHORE_PROOF_OWNER};
    memcpy(message->peer.address, address, sizeof address);
    return true;
}

/* With no channels it is the requests that count. */
static bool has_mail(struct network *network, void *const *channels, size_t count)
{
    SHORE_LOCKED(&network->mutex);

    sort_arrivals(network);
    for (size_t i = 0; i < count; i++) {
        if (((struct channel *)channels[i])->inbox.first)
            return true;
    }
    return !channels && network->requests.first;
}

/* False if the bell has rung, or the time is up. `bell` may be -1. */
static bool nap(const struct network *network, int bell, double until)
{
    double now = network->host->now();
    struct timespec length =
        shore_timespec(MAX(MIN((now - network->active_at) / NAPS_PER_SILENCE, LONGEST_NAP), SHORTEST_NAP));

    return now < until && ppoll(&(struct pollfd){bell, POLLIN}, 1, &length, NULL) == 0;
}

static shore_status mpi_open(const shore_host *host, json_t *config, void **instance)
{
    json_auto_t *jobs = json_array();
    char job[16];

    (void)config;
    struct network *network = calloc(1, sizeof *network);
    if (!network)
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    network->host = host;
    pthread_mutex_init(&network->mutex, NULL);

    snprintf(job, sizeof job, "%08x", arc4random());
    shore_status status = world_open(host, &network->world);
    if (status == SHORE_OK)
        status = world_gather(network->world, job, jobs);
    if (status != SHORE_OK) {
        free(network->world);
        free(network);
        return status;
    }
    snprintf(network->prefix, sizeof network->prefix, "mpi://%s/", json_string_value(json_array_get(jobs, 0)));
    *instance = network;
    return SHORE_OK;
}

static void mpi_close(void *instance)
{
    struct network *network = instance;

    world_close(network->world);
    empty(&network->requests);
    free(network);
}

static void discard(shore_message *message)
{
    free((char *)message->frames - offsetof(struct packet, frames));
    message->frames = NULL;
}

static shore_status listen_as_rank(void *instance, const char *url, const shore_guard *guard, char **location)
{
    struct network *network = instance;

    (void)guard;
    if (url)
        return network->host->fail(SHORE_UNSUPPORTED, "MPI joins the daemons of a job, and serves no clients");
    if (asprintf(location, "%s%d", network->prefix, world_rank(network->world)) >= 0)
        return SHORE_OK;
    *location = NULL;
    return network->host->fail(SHORE_NO_MEMORY, "out of memory");
}

static bool receive(void *instance, shore_message *message)
{
    return take(instance, &((struct network *)instance)->requests, message);
}

static void await(void *instance, double seconds)
{
    struct network *network = instance;
    double until = network->host->now() + seconds;

    while (!atomic_exchange(&network->woken, false) && !has_mail(network, NULL, 0) && nap(network, -1, until))
        continue;
}

static void wake(void *instance)
{
    ((struct network *)instance)->woken = true;
}

static bool send_back(void *instance, const shore_peer *peer, const shore_bytes *parts, size_t count)
{
    int address[2];

    memcpy(address, peer->address, sizeof address);
    return world_send(((struct network *)instance)->world, address[0], address[1] + 1, parts, count);
}

/* A job ends when one of its ranks does. */
static bool is_connected(void *instance, const shore_peer *peer)
{
    (void)instance;
    (void)peer;
    return true;
}

static shore_status connect_to_rank(void *instance, const char *url, const shore_key_pair *keys,
                                    const shore_key *server_key, void **out)
{
    struct network *network = instance;
    size_t length = strlen(network->prefix);
    long rank = strncmp(url, network->prefix, length) == 0 ? strtol(url + length, NULL, 10) : -1;

    (void)keys;
    (void)server_key;
    if (rank < 0 || rank >= world_size(network->world))
        return network->host->fail(SHORE_INVALID, "%s is no rank of this job", url);

    SHORE_LOCKED(&network->mutex);
    for (int tried = 0; tried < MOST_CHANNELS; tried++) {
        int number = network->last_number = (network->last_number + 1) % MOST_CHANNELS;
        if (network->channels[number])
            continue;

        struct channel *channel = *out = network->channels[number] = calloc(1, sizeof *channel);
        if (!channel)
            return network->host->fail(SHORE_NO_MEMORY, "out of memory");
        *channel = (struct channel){network, (int)rank, number};
        return SHORE_OK;
    }
    return network->host->fail(SHORE_TOO_LARGE, "a rank has at most %d channels", MOST_CHANNELS);
}

static void post(void *state, const shore_bytes *parts, size_t count, bool lend)
{
    struct channel *channel = state;

    (void)lend;
    channel->network->active_at = channel->network->host->now();
    world_send(channel->network->world, channel->rank, 2 * channel->number, parts, count);
}

static void await_channels(void *instance, void *const *channels, size_t count, int bell, double seconds)
{
    struct network *network = instance;
    double until = network->host->now() + seconds;

    if (count == 0)
        poll(&(struct pollfd){bell, POLLIN}, 1, (int)(seconds * 1e3) + 1);
    while (count > 0 && !has_mail(network, channels, count) && nap(network, bell, until))
        continue;
}

static shore_status collect(void *state, double seconds, shore_message *message)
{
    struct channel *channel = state;

    if (seconds > 0)
        await_channels(channel->network, &state, 1, -1, seconds);
    if (take(channel->network, &channel->inbox, message))
        return SHORE_OK;
    return channel->network->host->fail(SHORE_TIMEOUT, "rank %d does not answer", channel->rank);
}

/* Nothing is ever lent. */
static bool reclaim(void *state, double seconds)
{
    (void)state;
    (void)seconds;
    return true;
}

static void disconnect(void *state)
{
    struct channel *channel = state;
    SHORE_LOCKED(&channel->network->mutex);

    channel->network->channels[channel->number] = NULL;
    empty(&channel->inbox);
    free(channel);
}

static shore_status gather(void *instance, const char *text, json_t *all)
{
    return world_gather(((struct network *)instance)->world, text, all);
}

SHORE_EXPORT const shore_message_network shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(message_network, "mpi"), .open = mpi_open, .close = mpi_close},
    .discard = discard,
    .listen = listen_as_rank,
    .receive = receive,
    .await = await,
    .wake = wake,
    .send = send_back,
    .is_connected = is_connected,
    .connect = connect_to_rank,
    .post = post,
    .collect = collect,
    .reclaim = reclaim,
    .disconnect = disconnect,
    .await_channels = await_channels,
    .gather = gather,
};
