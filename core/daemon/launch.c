/* Lets daemons that mpirun has started together become peers with no configuration. */
#include "launch.h"

#include <unistd.h>

#include "../error.h"
#include "../loader.h"
#include "../network/keys.h"

bool launch_is_present(void)
{
    const char *size = secure_getenv("OMPI_COMM_WORLD_SIZE");

    return size && strtol(size, NULL, 10) > 1;
}

static shore_status open_network(struct launch *launch, const char *config_file)
{
    const struct config *config = &launch->site.config;
    shore_message_network *network = &launch->network;

    shore_status status = site_open(&launch->site, NULL, config_file);
    if (status != SHORE_OK)
        return status;

    json_t *settings = json_object_get(config->values, "networks");
    status = loader_load(config->plugin_path, "message_network", json_string_value(json_object_get(settings, "launch")),
                         network, sizeof *network);
    if (status == SHORE_OK && !network->gather)
        status = fail(SHORE_BAD_CONFIG, "the network \"%s\" joins no launched processes", network->plugin.name);
    if (status == SHORE_OK)
        status = instance_open(&launch->instance, &network->plugin, &launch->site.host, settings);
    if (status != SHORE_OK)
        return fail(status, "started by mpirun, but %s; --no-mpi goes without", error_message());
    return network->listen(launch->instance.state, NULL, NULL, &launch->url);
}

shore_status launch_begin(struct launch *launch, const char *store, const char *config_file, json_t *seeds)
{
    json_auto_t *stores = json_array();
    size_t own = 0;
    size_t alike = 0;

    shore_status status = open_network(launch, config_file);
    if (status == SHORE_OK)
        status = launch->network.gather(launch->instance.state, launch->url, seeds);
    if (status == SHORE_OK)
        status = launch->network.gather(launch->instance.state, store, stores);
    if (status != SHORE_OK)
        return status;

    for (size_t i = 0; i < json_array_size(seeds); i++) {
        alike += strcmp(json_string_value(json_array_get(stores, i)), store) == 0;
        if (strcmp(json_string_value(json_array_get(seeds, i)), launch->url) == 0)
            own = i;
    }
    if ((alike > 1 ? asprintf(&launch->store, "%s/node-%zu", store, own) : asprintf(&launch->store, "%s", store)) >= 0)
        return SHORE_OK;
    launch->store = NULL;
    return fail_memory();
}

static shore_status adopt_key(struct daemon *daemon, const char *halves)
{
    struct settings *settings = &daemon->settings;

    if (sscanf(halves, "%64s %64s", settings->keys.public_key.text, settings->keys.secret_key.text) != 2)
        return fail(SHORE_BAD_CONFIG, "the first daemon of the launch has a key or is --insecure, but this one is not");

    snprintf(settings->key_file, sizeof settings->key_file, "%s/launch.key", daemon->host->store);
    unlink(settings->key_file);
    daemon->guard.keys = &settings->keys;
    return key_write(settings->key_file, &settings->keys.public_key, &settings->keys.secret_key);
}

shore_status launch_share_key(struct launch *launch, struct daemon *daemon)
{
    bool needed = !daemon->guard.keys && !daemon->guard.insecure;
    json_auto_t *offers = json_array();
    char offer[sizeof(shore_key_pair)] = "";
    shore_key_pair keys;

    shore_status status = needed ? daemon->networks.message.make_keys(daemon_network(daemon), &keys) : SHORE_OK;
    if (status == SHORE_OK && needed)
        snprintf(offer, sizeof offer, "%s %s", keys.public_key.text, keys.secret_key.text);
    if (status == SHORE_OK)
        status = launch->network.gather(launch->instance.state, offer, offers);
    return status == SHORE_OK && needed ? adopt_key(daemon, json_string_value(json_array_get(offers, 0))) : status;
}

void launch_end(struct launch *launch)
{
    instance_close(&launch->instance);
    site_close(&launch->site);
    free(launch->url);
    free(launch->store);
}
