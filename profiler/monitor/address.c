/* Where the monitor listens, and under which names it answers. */
#include "address.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

#define LOOPBACK "127.0.0.1"

enum {
    BACKLOG = 64
};

/* Copies the part before any port, without an IPv6 address's brackets. Returns the port, or NULL. */
static const char *split(const char *text, char *name, size_t size)
{
    const char *bracket = *text == '[' ? strchr(text, ']') : NULL;
    const char *colon = strchr(bracket ? bracket : text, ':');

    if (bracket)
        snprintf(name, size, "%.*s", (int)(bracket - text - 1), text + 1);
    else
        snprintf(name, size, "%.*s", (int)strcspn(text, ":"), text);
    return colon ? colon + 1 : NULL;
}

static bool is_port(const char *text)
{
    return *text && strspn(text, "0123456789") == strlen(text) && strtoul(text, NULL, 10) <= UINT16_MAX;
}

static shore_status bind_to(const shore_host *host, const struct addrinfo *found, struct address *address, char **url)
{
    struct sockaddr_storage bound;
    socklen_t length = sizeof bound;
    char port[NI_MAXSERV] = "";

    int listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return host->fail_errno(errno, "cannot make a socket");
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));

    bool bracketed = strchr(address->host, ':');
    if (bind(listener, found->ai_addr, found->ai_addrlen) != 0 || listen(listener, BACKLOG) != 0 ||
        getsockname(listener, (struct sockaddr *)&bound, &length) != 0 ||
        getnameinfo((struct sockaddr *)&bound, length, NULL, 0, port, sizeof port, NI_NUMERICSERV) != 0 ||
        asprintf(url, bracketed ? "http://[%s]:%s/" : "http://%s:%s/", address->host, port) < 0) {
        int number = errno;
        *url = NULL;
        close(listener);
        return host->fail_errno(number, "cannot listen");
    }
    address->listener = listener;
    return SHORE_OK;
}

shore_status address_listen(const shore_host *host, const char *text, struct address *address, char **url)
{
    const char *port = split(text, address->host, sizeof address->host);
    struct addrinfo *found;

    if (!port || !*address->host)
        snprintf(address->host, sizeof address->host, LOOPBACK);
    port = port ? port : text;
    if (!is_port(port))
        return host->fail(SHORE_INVALID, "it must be a port, or HOST:PORT");

    int code = getaddrinfo(address->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (code != 0)
        return host->fail(SHORE_INVALID, "%s", gai_strerror(code));
    shore_status status = bind_to(host, found, address, url);
    freeaddrinfo(found);
    return status;
}

bool address_is_meant(const struct address *address, const char *header)
{
    char name[NI_MAXHOST];
    char own[NI_MAXHOST] = "";
    struct addrinfo *found;

    if (!header)
        return true;
    split(header, name, sizeof name);
    gethostname(own, sizeof own - 1);
    if (strcasecmp(name, "localhost") == 0 || strcasecmp(name, address->host) == 0 || strcasecmp(name, own) == 0)
        return true;

    if (getaddrinfo(name, NULL, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found) != 0)
        return false;
    freeaddrinfo(found);
    return true;
}
