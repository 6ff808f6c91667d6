/* The router `p2p`: finds objects by asking peers, with no central server. */
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "arrivals.h"
#include "client/remote/locations.h"
#include "courier.h"
#include "distant.h"
#include "fragments.h"
#include "handles.h"
#include "handover.h"
#include "joining.h"
#include "membership.h"
#include "peers.h"
#include "questions.h"
#include "relay.h"
#include "routing.h"

#define DEFAULT_PATIENCE 5.0
#define LONGEST_PATIENCE 3600.0

enum {
    DEFAULT_LOCATIONS = 1 << 21,
    MOST_LOCATIONS = 1 << 30,
    CHORE_PERIOD_MS = 1000
};

static shore_status p2p_open(const shore_host *host, json_t *config, void **instance)
{
    json_t *patience = json_object_get(config, "patience");
    json_t *locations = json_object_get(config, "locations");
    json_t *permanent = json_object_get(config, "permanent");
    double seconds = patience ? json_number_value(patience) : DEFAULT_PATIENCE;
    json_int_t capacity = locations ? json_integer_value(locations) : DEFAULT_LOCATIONS;

    shore_status status =
        shore_check_keys(host, config, (const char *[]){"plugin", "patience", "locations", "permanent", NULL});
    if (status != SHORE_OK)
        return status;
    if (seconds <= 0 || seconds > LONGEST_PATIENCE)
        return host->fail(SHORE_BAD_CONFIG, "\"patience\" must be a number of seconds above 0, and at most an hour");
    if (capacity <= 0 || capacity > MOST_LOCATIONS)
        return host->fail(SHORE_BAD_CONFIG, "\"locations\" must be a whole number from 1 to 2^30");
    if (permanent && !json_is_boolean(permanent))
        return host->fail(SHORE_BAD_CONFIG, "\"permanent\" must be true or false");

    struct cluster *cluster = calloc(1, sizeof *cluster);
    struct locations *cache = locations_new((size_t)capacity);
    if (!cluster || !cache) {
        free(cluster);
        locations_destroy(cache);
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    }
    *cluster = (struct cluster){host,
                                .patience = seconds,
                                .permanent = json_is_true(permanent),
                                .locations = cache,
                                .lowest = arc4random(),
                                .bell = -1};
    for (size_t i = 0; i < ARRIVAL_SLOTS; i++)
        cluster->arrivals[i] = host->now();
    *instance = cluster;
    return SHORE_OK;
}

static void p2p_close(void *instance)
{
    struct cluster *cluster = instance;

    cluster->closing = true;
    if (cluster->bell >= 0)
        eventfd_write(cluster->bell, 1);
    if (cluster->node && cluster->node->launch.network)
        cluster->node->launch.network->wake(cluster->node->launch.instance);
    while (cluster->thread_count > 0)
        pthread_join(cluster->threads[--cluster->thread_count], NULL);

    if (cluster->bell >= 0)
        close(cluster->bell);
    handles_destroy(cluster->handles);
    relay_destroy(cluster->relay);
    courier_destroy(cluster->courier);
    peers_destroy(cluster->peers);
    locations_destroy(cluster->locations);
    holds_destroy(cluster->holds);
    free(cluster);
}

/* What fails is tried again at the next turn. */
static void *do_chores(void *instance)
{
    struct cluster *cluster = instance;

    for (size_t turn = arc4random(); poll(&(struct pollfd){cluster->bell, POLLIN}, 1, CHORE_PERIOD_MS) == 0; turn++) {
        if (!peers_are_recorded(cluster->peers) || peers_phase(cluster->peers) != PHASE_SERVING)
            continue;

        membership_gossip(cluster, turn);
        handover_resume(cluster);
        arrivals_sweep(cluster);
        note_chore(cluster, fragments_drop_unused(cluster));
    }
    return NULL;
}

static shore_status add_thread(struct cluster *cluster, const char *name, void *(*run)(void *))
{
    shore_status status = cluster->host->start_thread(&cluster->threads[cluster->thread_count], name, run, cluster);

    cluster->thread_count += status == SHORE_OK;
    return status;
}

static shore_status p2p_start(void *instance, shore_node *node)
{
    struct cluster *cluster = instance;

    cluster->node = node;
    cluster->bell = eventfd(0, EFD_CLOEXEC);
    if (cluster->bell < 0)
        return cluster->host->fail_errno(errno, "cannot start the router");
    cluster->holds = holds_new(cluster);
    cluster->courier = courier_new(cluster);
    cluster->relay = relay_new(cluster);
    cluster->handles = handles_new(cluster);

    /* A unit that was leaving is back before any peer is told what this daemon has. */
    shore_status status = cluster->holds && cluster->courier && cluster->relay && cluster->handles
                              ? peers_open(cluster)
                              : fail_memory(cluster);
    if (status == SHORE_OK)
        status = handover_recover(cluster);
    if (status == SHORE_OK && node->launch.network)
        status = add_thread(cluster, "shore-launch", questions_serve_launch);
    return status == SHORE_OK ? add_thread(cluster, "shore-chores", do_chores) : status;
}

static shore_status p2p_join(void *instance, json_t *seeds)
{
    return joining_run(instance, seeds);
}

static void p2p_leave(void *instance)
{
    membership_leave(instance);
}

static shore_identity p2p_identity(void *instance)
{
    return peers_self(((struct cluster *)instance)->peers);
}

static json_t *p2p_list_peers(void *instance)
{
    return peers_report(((struct cluster *)instance)->peers);
}

static const shore_option options[] = {
    {"as_of", "locate"}, {"chunks", "query"},          {"draft", "locate"},      {"fragment"}, {"peer", "forget peers"},
    {"route"},           {"spread", "get copy query"}, {"to_node", "copy move"}, {NULL},
};

SHORE_EXPORT const shore_router shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(router, "p2p"), .open = p2p_open, .close = p2p_close},
    .options = options,
    .start = p2p_start,
    .join = p2p_join,
    .leave = p2p_leave,
    .enter = routing_enter,
    .exit = routing_exit,
    .answer = questions_answer,
    .relay = relay_pass,
    .identity = p2p_identity,
    .list_peers = p2p_list_peers,
    .open_distant = distant_open,
};
