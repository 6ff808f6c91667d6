/* Where the monitor listens, and under which names it answers. */
#ifndef SHORE_MONITOR_ADDRESS_H
#define SHORE_MONITOR_ADDRESS_H

#include <netdb.h>

#include <shore/plugin.h>

struct address {
    char host[NI_MAXHOST]; /* as it was given */
    int listener;
};

/* `text` is [HOST:]PORT. The caller closes the listener, and frees *url. */
shore_status address_listen(const shore_host *host, const char *text, struct address *address, char **url);

/* Whether a request's Host header, which may be NULL, is a numeric address or a name of this host. Any other is that of
 * a web site that has pointed its name here, to read the page through a visitor's browser. */
bool address_is_meant(const struct address *address, const char *header);

#endif
