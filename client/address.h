/* Where a handle's store is, and how to get in. It stays the same for a forked child in another working directory. */
#ifndef SHORE_CLIENT_ADDRESS_H
#define SHORE_CLIENT_ADDRESS_H

#include "link.h"

/* Starts zeroed. */
struct address {
    char *url;
    bool remote;
    struct link_settings settings;
};

/* Takes the keys that are about the link out of the options, which may be NULL, and adds what the environment says. */
shore_status address_read(struct address *address, const char *url, json_t *options);

/* Makes its paths absolute, once the link has been opened, and errors have named them as they were given. */
void address_anchor(struct address *address);

void address_clear(struct address *address);

#endif
