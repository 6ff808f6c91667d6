/* Keeps connections from taking the descriptors that the store needs.
 *
 * libzmq accepts every connection, has no setting against that, and aborts the process when descriptors run out. So
 * shored defines accept4, and the dynamic linker prefers that to libc's. The kernel gives out the lowest free number,
 * so a high one means that there are too many.
 */
#include "descriptors.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <shore/plugin.h>

enum {
    OWN_DESCRIPTORS = 64, /* about what a daemon has open with no connection */
    RESERVE = 256,        /* for the store's files, when connections have all that they may */
    OWNER_SHARE = 8,      /* ipc gets one part in so many more than TCP, so that strangers cannot lock the owner out */
    PAUSE_US = 10000
};

static int tcp_ceiling = INT_MAX;
static int ipc_ceiling = INT_MAX;

unsigned descriptors_share(unsigned wanted)
{
    struct rlimit limit;

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);

    rlim_t most = MAX(limit.rlim_max / 2, limit.rlim_max - MIN(limit.rlim_max, RESERVE));
    tcp_ceiling = (int)MIN(most - most / OWNER_SHARE, (rlim_t)wanted + OWN_DESCRIPTORS);
    ipc_ceiling = tcp_ceiling + tcp_ceiling / OWNER_SHARE;
    return (unsigned)MAX(ipc_ceiling - OWN_DESCRIPTORS, ipc_ceiling / 2);
}

static bool is_too_many(int connection)
{
    int domain = AF_UNIX;

    getsockopt(connection, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){sizeof domain});
    return connection >= (domain == AF_UNIX ? ipc_ceiling : tcp_ceiling);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
SHORE_EXPORT int accept4(int listener, __SOCKADDR_ARG address, socklen_t *length, int flags)
{
    int connection = (int)syscall(SYS_accept4, listener, address, length, flags);

    if (connection >= 0 && !is_too_many(connection))
        return connection;
    if (connection >= 0)
        close(connection);
    else if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS)
        usleep(PAUSE_US); /* it stays in the backlog, and libzmq will be back at once */
    errno = ECONNABORTED;
    return -1;
}
