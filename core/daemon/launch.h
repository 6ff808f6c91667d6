/* Lets daemons that mpirun has started together become peers with no configuration. */
#ifndef SHORE_DAEMON_LAUNCH_H
#define SHORE_DAEMON_LAUNCH_H

#include "../site.h"
#include "daemon.h"

/* Starts zeroed, and must not move. Its steps are collective. */
struct launch {
    struct site site;
    shore_message_network network;
    struct instance instance;
    char *url;
    char *store;
};

bool launch_is_present(void);

/* Chooses the store, which is a subdirectory for each daemon if several were given the same, and lists them all. */
shore_status launch_begin(struct launch *launch, const char *store, const char *config_file, json_t *seeds);

/* Gives all the daemons one new key, unless they have keys or need none. */
shore_status launch_share_key(struct launch *launch, struct daemon *daemon);

/* Waits for the others. A daemon that has failed exits without this, which makes the launcher end them. */
void launch_end(struct launch *launch);

#endif
