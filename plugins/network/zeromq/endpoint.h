/* Reads URLs, and opens the sockets that a daemon listens on. libzmq would bind no host name, would let anyone open an
 * ipc socket, and would take one away from a daemon that is using it. */
#ifndef SHORE_ZEROMQ_ENDPOINT_H
#define SHORE_ZEROMQ_ENDPOINT_H

#include <netdb.h>

#include <shore/plugin.h>

struct endpoint {
    const char *path; /* ipc: within the URL; tcp: NULL */
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
    bool ipv6;
};

shore_status endpoint_parse(const shore_host *host, const char *url, struct endpoint *endpoint);

/* The caller owns the descriptor, and *location, which has the real port for port 0 and a name for the host `*`. */
shore_status endpoint_listen(const shore_host *host, const struct endpoint *endpoint, int *descriptor, char **location);

#endif
