/* A message network built outside the tree: it has URLs of its own, alias://PATH, and leaves the rest to the plugin in
 * the file INNER. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

#include <shore/network.h>

#ifndef INNER
#define INNER "message_network_zeromq.so"
#endif
#define SCHEME "alias://"

typedef struct {
    char text[PATH_MAX];
} inner_url;

static const shore_message_network *inner;

/* It is filled in when the plugin is loaded. */
SHORE_EXPORT shore_message_network shore_plugin_descriptor;

static inner_url translate(const char *url)
{
    inner_url translated = {""};

    if (strncmp(url, SCHEME, strlen(SCHEME)) == 0)
        snprintf(translated.text, sizeof translated.text, "ipc://%s", url + strlen(SCHEME));
    return translated;
}

static shore_status alias_listen(void *instance, const char *url, const shore_guard *guard, char **location)
{
    SHORE_AUTO_FREE char *inner_location = NULL;

    shore_status status = inner->listen(instance, translate(url).text, guard, &inner_location);
    *location = strdup(url);
    return status;
}

static shore_status alias_connect(void *instance, const char *url, const shore_key_pair *keys,
                                  const shore_key *server_key, void **channel)
{
    return inner->connect(instance, translate(url).text, keys, server_key, channel);
}

__attribute__((constructor)) static void describe(void)
{
    void *library = dlopen(INNER, RTLD_NOW);

    inner = library ? dlsym(library, "shore_plugin_descriptor") : NULL;
    if (!inner)
        return;
    shore_plugin_descriptor = *inner;
    shore_plugin_descriptor.plugin.name = "alias";
    shore_plugin_descriptor.listen = alias_listen;
    shore_plugin_descriptor.connect = alias_connect;
}
