/* Reads URLs, and opens the sockets that a daemon listens on. */
#include "endpoint.h"

#include <errno.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_TYPE (SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK)
#define LONGEST_PATH (sizeof((struct sockaddr_un *)NULL)->sun_path - 1)

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool parse_tcp(const char *address, struct endpoint *endpoint)
{
    const char *colon = strrchr(address, ':');
    char *end;

    if (!colon || colon == address || colon - address >= NI_MAXHOST)
        return false;
    unsigned long port = strtoul(colon + 1, &end, 10);
    if (end == colon + 1 || *end || port > UINT16_MAX)
        return false;

    endpoint->ipv6 = address[0] == '[' && colon[-1] == ']';
    int brackets = endpoint->ipv6;
    snprintf(endpoint->host, sizeof endpoint->host, "%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
    snprintf(endpoint->port, sizeof endpoint->port, "%lu", port);
    return true;
}

shore_status endpoint_parse(const shore_host *host, const char *url, struct endpoint *endpoint)
{
    const char *path = after(url, "ipc://");
    const char *address = after(url, "tcp://");

    *endpoint = (struct endpoint){path};
    if (!path && !address)
        return host->fail(SHORE_UNSUPPORTED, "a daemon's URL is ipc://PATH or tcp://HOST:PORT");
    if (address)
        return parse_tcp(address, endpoint)
                   ? SHORE_OK
                   : host->fail(SHORE_INVALID, "the URL must be tcp://HOST:PORT, with a port up to 65535");

    if (!*path || *path == '@' || *path == '*')
        return host->fail(SHORE_INVALID, "ipc:// needs the path of a socket");
    if (strlen(path) > LONGEST_PATH)
        return host->fail(SHORE_TOO_LARGE, "a socket's path has at most %zu bytes; choose a shorter one", LONGEST_PATH);
    return SHORE_OK;
}

/* A daemon that was killed leaves its socket behind. */
static void remove_if_stale(const struct sockaddr_un *address)
{
    struct stat file;

    int probe = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (probe < 0)
        return;
    if (connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 && errno == ECONNREFUSED &&
        lstat(address->sun_path, &file) == 0 && S_ISSOCK(file.st_mode))
        unlink(address->sun_path);
    close(probe);
}

/* The file takes its mode from the socket, so there is no moment at which others could connect. */
static shore_status bind_ipc(const shore_host *host, const char *path, int *descriptor, char **location)
{
    struct sockaddr_un address = {AF_UNIX};
    char absolute[PATH_MAX];

    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    remove_if_stale(&address);
    *descriptor = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (*descriptor < 0 || fchmod(*descriptor, S_IRUSR | S_IWUSR) != 0 ||
        bind(*descriptor, (struct sockaddr *)&address, sizeof address) != 0 || !realpath(path, absolute))
        return errno == EADDRINUSE ? host->fail(SHORE_BUSY, "another daemon listens there, or it is not a socket")
                                   : host->fail_errno(errno, "cannot make the socket");

    if (asprintf(location, "ipc://%s", *path == '/' ? path : absolute) < 0)
        *location = NULL;
    return SHORE_OK;
}

static void locate_tcp(const struct endpoint *endpoint, int descriptor, char **location)
{
    struct sockaddr_storage address;
    socklen_t length = sizeof address;
    char port[NI_MAXSERV] = "";
    char own_name[HOST_NAME_MAX + 1] = "";
    const char *name = endpoint->host;

    if (getsockname(descriptor, (struct sockaddr *)&address, &length) == 0)
        getnameinfo((struct sockaddr *)&address, length, NULL, 0, port, sizeof port, NI_NUMERICSERV);
    if ((strcmp(name, "*") == 0 || strcmp(name, "0.0.0.0") == 0 || strcmp(name, "::") == 0) &&
        gethostname(own_name, sizeof own_name) == 0)
        name = own_name;

    bool brackets = strchr(name, ':');
    if (asprintf(location, "tcp://%s%s%s:%s", brackets ? "[" : "", name, brackets ? "]" : "", port) < 0)
        *location = NULL;
}

static shore_status bind_tcp(const shore_host *host, const struct endpoint *endpoint, int *descriptor, char **location)
{
    struct addrinfo hints = {
        .ai_flags = AI_PASSIVE, .ai_family = endpoint->ipv6 ? AF_INET6 : AF_INET, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    shore_status status = SHORE_OK;

    int code = getaddrinfo(strcmp(endpoint->host, "*") == 0 ? NULL : endpoint->host, endpoint->port, &hints, &found);
    if (code != 0)
        return host->fail(SHORE_INVALID, "cannot resolve %s: %s", endpoint->host, gai_strerror(code));

    *descriptor = socket(found->ai_family, SOCKET_TYPE, 0);
    if (*descriptor < 0 || setsockopt(*descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(*descriptor, found->ai_addr, found->ai_addrlen) != 0)
        status = host->fail_errno(errno, "cannot take the address");
    else
        locate_tcp(endpoint, *descriptor, location);
    freeaddrinfo(found);
    return status;
}

shore_status endpoint_listen(const shore_host *host, const struct endpoint *endpoint, int *descriptor, char **location)
{
    *descriptor = -1;
    *location = NULL;

    shore_status status = endpoint->path ? bind_ipc(host, endpoint->path, descriptor, location)
                                         : bind_tcp(host, endpoint, descriptor, location);
    if (status == SHORE_OK && (!*location || listen(*descriptor, SOMAXCONN) != 0))
        status = host->fail_errno(errno, "cannot listen");
    if (status != SHORE_OK && *descriptor >= 0)
        close(*descriptor);
    return status;
}
