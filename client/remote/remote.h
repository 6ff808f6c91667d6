/* The state of a link to a daemon, its home, and through that to the daemon's peers. */
#ifndef SHORE_CLIENT_REMOTE_REMOTE_H
#define SHORE_CLIENT_REMOTE_REMOTE_H

#include "../link.h"
#include "core/site.h"
#include "freshness.h"
#include "node.h"

struct remote {
    struct link link;
    struct site site;
    struct networks networks;
    bool has_keys;
    shore_key_pair keys;
    shore_key server_key;
    json_t *defaults;
    struct freshness freshness;

    struct node home;
    _Atomic(struct node *) peers; /* that it has been sent to. The list only grows */
    struct locations *locations;
    struct pool *fragment_pool;
    pthread_mutex_t mutex; /* for adding peers, and for the two below */
    json_t *urls;          /* that peers have had */
    json_t *maps;          /* of partitioned objects, by doid */
};

#endif
