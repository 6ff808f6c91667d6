/* A daemon that a handle talks to, and the way there: direct or, for a peer of its home, relayed by that. */
#ifndef SHORE_CLIENT_REMOTE_NODE_H
#define SHORE_CLIENT_REMOTE_NODE_H

#include <shore/builtin/catalog.h>

#include "admission.h"

struct remote;

struct node {
    struct node *next;
    shore_identity id; /* empty for the home */
    _Atomic(const char *) url;
    struct lines lines;
    _Atomic(struct admission *) admission; /* NULL until a peer has answered a hello */
    _Atomic double relayed_until;
    atomic_bool gone; /* from the cluster */
};

static inline bool node_is_home(const struct node *node)
{
    return !*node->id.text;
}

void node_init(struct node *node, const char *url);

/* Says goodbye if it has drafts. */
void node_close(struct remote *remote, struct node *node);

/* NULL if the handle has not been sent there. */
struct node *node_find(struct remote *remote, const char *id);

/* The one that a redirect names. */
shore_status node_add(struct remote *remote, json_t *redirect, struct node **node);

/* Connects a line by the present way, unless it is so already. */
shore_status node_connect(struct remote *remote, struct node *node, struct line *line);

/* Takes one of its lines, and connects it. The caller gives *line back, whatever the result. */
shore_status node_take_line(struct remote *remote, struct node *node, struct line **line);

/* Has calls take the other way than the one on which this line has met silence. */
void node_change_way(struct node *node, const struct line *line);

#endif
