/* The state of a link to a daemon. */
#ifndef SHORE_CLIENT_REMOTE_REMOTE_H
#define SHORE_CLIENT_REMOTE_REMOTE_H

#include "../link.h"
#include "admission.h"
#include "core/site.h"
#include "freshness.h"

struct remote {
    struct link link;
    struct site site;
    struct networks networks;
    shore_key_pair keys;
    shore_key server_key;
    struct lines lines;
    json_t *defaults;

    _Atomic(struct admission *) admission;
    struct freshness freshness;
};

/* The link's `run`: sends a task until the daemon has answered it, or the time is up. */
shore_status remote_run(struct link *link, struct job *job);

#endif
