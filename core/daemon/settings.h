/* The key `daemon` of the configuration. */
#ifndef SHORE_DAEMON_SETTINGS_H
#define SHORE_DAEMON_SETTINGS_H

#include <limits.h>

#include <shore/network.h>

#include "../config.h"

struct settings {
    bool has_keys;
    shore_key_pair keys;
    char key_file[PATH_MAX];
    uint64_t memory; /* bytes */
    unsigned workers;
    unsigned connections;
    json_t *clients; /* by public key: the `name`, and the rights as a shore_client has them */
};

/* The caller releases settings->clients, whatever the result. */
shore_status settings_read(struct settings *settings, const struct config *config);

#endif
