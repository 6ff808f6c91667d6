/* The network plugins of a daemon or of a client. */
#ifndef SHORE_CORE_NETWORK_NETWORKS_H
#define SHORE_CORE_NETWORK_NETWORKS_H

#include <shore/network.h>

#include "../config.h"
#include "../instance.h"

enum {
    MOST_DATA_NETWORKS = 8
};

struct data_network {
    shore_data_network descriptor;
    struct instance instance;
};

struct networks {
    shore_message_network message;
    struct instance instance;
    struct data_network data[MOST_DATA_NETWORKS]; /* the best first; the last carries, and needs no pairing */
    size_t data_count;
};

/* A data network as one client and the daemon use it. */
struct pairing {
    const struct data_network *network; /* NULL: there is none */
    shore_pairing terms;
};

/* `networks` is zeroed and must not move. Whatever the result, the caller calls networks_close. */
shore_status networks_open(struct networks *networks, const struct config *config, const shore_host *host);
void networks_close(struct networks *networks);

/* The carrier for a client that has paired with no other. */
struct pairing networks_last_resort(const struct networks *networks);

void pairing_end(struct pairing *pairing);

#endif
