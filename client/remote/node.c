/* A daemon that a handle talks to, and the way there. */
#include "node.h"

#include "core/clock.h"
#include "core/error.h"
#include "remote.h"

/* In seconds. */
#define GOODBYE_TIMEOUT 2.0
#define RELAY_PERIOD 60.0 /* after which the direct way is tried again */

void node_init(struct node *node, const char *url)
{
    *node = (struct node){.url = url, .lines = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER}};
}

static void say_goodbye(struct remote *remote, struct node *node)
{
    struct line *line;

    clock_set_timeout(GOODBYE_TIMEOUT);
    if (node_take_line(remote, node, &line) == SHORE_OK) {
        struct conversation conversation = conversation_new(line);
        admission_resign(node->admission, &conversation);
    }
    lines_give(&node->lines, line);
}

void node_close(struct remote *remote, struct node *node)
{
    struct admission *admission = node->admission;

    if (admission && admission->drafted && !node->gone)
        say_goodbye(remote, node);
    lines_close(&node->lines);
    admission_destroy(admission);
}

struct node *node_find(struct remote *remote, const char *id)
{
    struct node *node = remote->peers;

    while (node && strcmp(node->id.text, id) != 0)
        node = node->next;
    return node;
}

shore_status node_add(struct remote *remote, json_t *redirect, struct node **node)
{
    const char *id = json_string_value(json_object_get(redirect, "node"));
    json_t *location = json_object_get(redirect, "location");
    SHORE_LOCKED(&remote->mutex);

    if (!id || !*id || !json_is_string(location))
        return fail(SHORE_IO, "the daemon names no peer to go to");
    *node = node_find(remote, id);
    if (*node && strcmp((*node)->url, json_string_value(location)) == 0)
        return SHORE_OK;
    if (json_array_append(remote->urls, location) != 0)
        return fail_memory();
    if (*node) {
        (*node)->url = json_string_value(location);
        (*node)->relayed_until = 0;
        return SHORE_OK;
    }

    *node = malloc(sizeof **node);
    if (!*node)
        return fail_memory();
    node_init(*node, json_string_value(location));
    snprintf((*node)->id.text, sizeof(*node)->id.text, "%s", id);
    (*node)->next = remote->peers;
    remote->peers = *node;
    return SHORE_OK;
}

/* All daemons of a cluster have the same key. */
static shore_status connect_by(struct remote *remote, const struct node *node, bool relayed, struct line *line)
{
    const struct admission *home = remote->home.admission;
    struct way way = {relayed ? remote->home.url : node->url, .via = relayed ? node->id.text : NULL};

    if (!node_is_home(node) && !relayed && home->has_pass) {
        way.keys = &home->pass;
        way.server_key = &home->pass.public_key;
    } else if (remote->has_keys) {
        way.keys = &remote->keys;
        way.server_key = &remote->server_key;
    }
    return line_connect(line, &remote->networks, way);
}

shore_status node_connect(struct remote *remote, struct node *node, struct line *line)
{
    bool relayed = !node_is_home(node) && clock_now() < node->relayed_until;

    shore_status status = connect_by(remote, node, relayed, line);
    return status == SHORE_OK || relayed || node_is_home(node) ? status : connect_by(remote, node, true, line);
}

shore_status node_take_line(struct remote *remote, struct node *node, struct line **line)
{
    shore_status status = lines_take(&node->lines, line);

    return status == SHORE_OK ? node_connect(remote, node, *line) : status;
}

void node_change_way(struct node *node, const struct line *line)
{
    node->relayed_until = line->way.via ? 0 : clock_now() + RELAY_PERIOD;
}
