/* Opens and closes the link to a daemon. */
#include "remote.h"

#include "../partition/partitions.h"
#include "core/cells.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/network/keys.h"
#include "core/options.h"
#include "core/pool.h"
#include "locations.h"

/* In seconds. Unless told a timeout, an open waits only this long for a daemon to appear, as one that is starting does.
 */
#define ABSENCE 3.0

/* A smaller buffer is copied faster than it is shared out. */
#define LEAST_SHARED_BUFFER SHORE_KIB(256)

enum {
    POOL_WIDTH = 2, /* the caller's thread, and one that reads ahead */
    FRAGMENTS_AT_ONCE = 8,
    CACHED_LOCATIONS = 1 << 16
};

/* The daemon checks the options, since it may have learnt new ones. */
static shore_status prepare(struct link *link, json_t *dictionary, json_t *options)
{
    struct remote *remote = (struct remote *)link;
    const struct admission *admission = remote->home.admission;

    shore_status status = options_merge(admission->options, dictionary, options, remote->defaults);
    return status == SHORE_OK ? options_adopt_timeout(dictionary) : status;
}

static void *allocate(struct link *link, size_t size)
{
    struct admission *admission = ((struct remote *)link)->home.admission;
    void *shared = size >= LEAST_SHARED_BUFFER ? region_take(&admission->region, size) : NULL;

    if (!shared)
        return cells_allocate(size);
    region_enlarge_pages(&admission->region, shared, size);
    return shared;
}

static void release(struct link *link, void *buffer)
{
    struct admission *admission = ((struct remote *)link)->home.admission;

    while (admission && !region_give(&admission->region, buffer))
        admission = admission->earlier;
    if (!admission)
        free(buffer);
}

static void close_link(struct link *link)
{
    struct remote *remote = (struct remote *)link;

    pool_destroy(link->pool);
    pool_destroy(remote->fragment_pool);
    for (struct node *node = remote->peers, *next; node; node = next) {
        next = node->next;
        node_close(remote, node);
        free(node);
    }
    node_close(remote, &remote->home);
    locations_destroy(remote->locations);
    json_decref(remote->urls);
    json_decref(remote->maps);
    networks_close(&remote->networks);
    site_close(&remote->site);
    explicit_bzero(&remote->keys, sizeof remote->keys);
    free(remote);
}

static shore_status read_keys(struct remote *remote, const struct link_settings *settings)
{
    if (!settings->key && !settings->server_key)
        return SHORE_OK;
    if (!settings->key || !settings->server_key)
        return fail(
            SHORE_INVALID,
            "the options \"key\" and \"server_key\" go together: the client's key file, and the daemon's public key");

    remote->has_keys = true;
    shore_status status = key_read_pair(settings->key, &remote->keys);
    return status == SHORE_OK ? key_read_public(settings->server_key, &remote->server_key) : status;
}

static shore_status say_hello(struct remote *remote)
{
    struct admission *admission = NULL;
    struct line *line;

    shore_status status = node_take_line(remote, &remote->home, &line);
    if (status == SHORE_OK) {
        struct conversation conversation = conversation_new(line);
        conversation.absent_after =
            clock_now() + (json_object_get(remote->defaults, "timeout") ? conversation.patience : ABSENCE);
        status = admission_request(&conversation, &remote->networks, remote->defaults, &admission);
    }
    lines_give(&remote->home.lines, line);

    remote->home.admission = admission;
    remote->link.shares_memory = admission && admission->region.memory;
    return status;
}

shore_status remote_open(struct link **link, const char *url, const struct link_settings *settings, json_t *defaults)
{
    struct remote *remote = calloc(1, sizeof *remote);
    if (!remote)
        return fail_memory();
    *link = &remote->link;
    remote->link =
        (struct link){prepare, partitions_run, allocate, release, close_link, pool_new(POOL_WIDTH), .remote = true};
    remote->defaults = defaults;
    node_init(&remote->home, url);
    pthread_mutex_init(&remote->mutex, NULL);
    remote->locations = locations_new(CACHED_LOCATIONS);
    remote->fragment_pool = pool_new(FRAGMENTS_AT_ONCE);
    remote->urls = json_array();
    remote->maps = json_object();

    bool allocated = remote->link.pool && remote->locations && remote->fragment_pool && remote->urls && remote->maps;
    shore_status status = allocated ? read_keys(remote, settings) : fail_memory();
    if (status == SHORE_OK)
        status = site_open(&remote->site, NULL, settings->config);
    if (status == SHORE_OK)
        status = networks_open(&remote->networks, &remote->site.config, &remote->site.host);
    return status == SHORE_OK ? say_hello(remote) : status;
}
