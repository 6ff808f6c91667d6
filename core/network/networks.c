/* The network plugins of a daemon or of a client. */
#include "networks.h"

#include "../error.h"
#include "../loader.h"

/* The descriptor begins with `plugin`, and has `size` bytes. */
static shore_status open_plugin(const struct config *config, const shore_host *host, const char *kind, json_t *name,
                                shore_plugin *plugin, size_t size, struct instance *instance)
{
    shore_status status = loader_load(config->plugin_path, kind, json_string_value(name), plugin, size);
    if (status != SHORE_OK)
        return status;
    if (plugin->threads != SHORE_THREADS_PARALLEL)
        return fail(SHORE_BAD_CONFIG, "the network \"%s\" must be thread-safe", plugin->name);
    return instance_open(instance, plugin, host, json_object_get(config->values, "networks"));
}

static shore_status open_data_networks(struct networks *networks, const struct config *config, const shore_host *host,
                                       json_t *names)
{
    const shore_data_network *last = NULL;

    if (json_array_size(names) > MOST_DATA_NETWORKS)
        return fail(SHORE_BAD_CONFIG, "there can be at most %d", MOST_DATA_NETWORKS);
    while (networks->data_count < json_array_size(names)) {
        json_t *name = json_array_get(names, networks->data_count);
        struct data_network *network = &networks->data[networks->data_count++];

        shore_status status = open_plugin(config, host, "data_network", name, &network->descriptor.plugin,
                                          sizeof network->descriptor, &network->instance);
        if (status != SHORE_OK)
            return status;
        last = &network->descriptor;
    }
    if (!last || !last->send || last->accept)
        return fail(SHORE_BAD_CONFIG, "the last must be one that serves every client, such as \"frames\"");
    return SHORE_OK;
}

shore_status networks_open(struct networks *networks, const struct config *config, const shore_host *host)
{
    json_t *names = json_object_get(config->values, "networks");

    shore_status status = open_plugin(config, host, "message_network", json_object_get(names, "message"),
                                      &networks->message.plugin, sizeof networks->message, &networks->instance);
    if (status == SHORE_OK && !networks->message.await_channels)
        status = fail(SHORE_BAD_CONFIG, "a message network must have every callback");
    if (status != SHORE_OK)
        return config_blame(config, status, "networks", "message");

    status = open_data_networks(networks, config, host, json_object_get(names, "data"));
    return status == SHORE_OK ? SHORE_OK : config_blame(config, status, "networks", "data");
}

void networks_close(struct networks *networks)
{
    instance_close(&networks->instance);
    while (networks->data_count > 0)
        instance_close(&networks->data[--networks->data_count].instance);
}

struct pairing networks_last_resort(const struct networks *networks)
{
    return (struct pairing){&networks->data[networks->data_count - 1]};
}

void pairing_end(struct pairing *pairing)
{
    const struct data_network *network = pairing->network;

    if (network && network->descriptor.part)
        network->descriptor.part(network->instance.state, &pairing->terms);
    *pairing = (struct pairing){0};
}
