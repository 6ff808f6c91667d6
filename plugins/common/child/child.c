/* A process that works for a plugin. */
#include "child.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* So long may a child that has closed its socket take to end by itself, and so to tell why. */
#define GRACE_SECONDS 1.0
#define GLANCE_SECONDS 1e-3

void child_locate(const char *name, char path[PATH_MAX])
{
    static const char anchor;
    char plugin[PATH_MAX];
    Dl_info library = {.dli_fname = ""};

    dladdr(&anchor, &library);
    snprintf(plugin, sizeof plugin, "%s", library.dli_fname);
    snprintf(path, PATH_MAX, "%s/%s", dirname(plugin), name);
}

/* Each file is first moved above all of them, since it may have the number that another is to get. */
static void hand_over(posix_spawn_file_actions_t *actions, const int *files, const int *numbers, int count)
{
    int above = EXTRA_FILE + 1;

    for (int i = 0; i < count; i++)
        above = MAX(above, files[i] + 1);
    for (int i = 0; i < count; i++)
        posix_spawn_file_actions_adddup2(actions, files[i], above + i);
    for (int i = 0; i < count; i++)
        posix_spawn_file_actions_adddup2(actions, above + i, numbers[i]);
    posix_spawn_file_actions_addclosefrom_np(actions, numbers[count - 1] + 1);
}

/* Returns an errno. */
static int spawn(struct child *child, const struct launch *launch, int socket)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;

    posix_spawn_file_actions_init(&actions);
    hand_over(&actions, (int[]){socket, child->area_file, launch->extra_file},
              (int[]){SOCKET_FILE, AREA_FILE, EXTRA_FILE}, launch->extra_file < 0 ? 2 : 3);
    if (launch->silent || fcntl(STDERR_FILENO, F_GETFD) != 0)
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

    int number =
        posix_spawnp(&child->id, launch->arguments[0], &actions, &attributes, launch->arguments, launch->environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return number;
}

/* If the child could shrink the area, touching it would kill this process. */
shore_status child_start(struct child *child, const shore_host *host, const struct launch *launch)
{
    int sockets[2];

    *child = (struct child){host, launch->title, .socket = -1,
                            .area_file = memfd_create("shore-child", MFD_CLOEXEC | MFD_ALLOW_SEALING)};
    if (child->area_file < 0 || fcntl(child->area_file, F_ADD_SEALS, F_SEAL_SHRINK) != 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return host->fail_errno(errno, "cannot start %s", child->title);
    child->socket = sockets[0];

    int number = spawn(child, launch, sockets[1]);
    close(sockets[1]);
    if (number != 0)
        host->fail_errno(number, "cannot start %s", launch->arguments[0]);
    return number == 0 ? SHORE_OK : SHORE_IO;
}

shore_status child_reserve(struct child *child, size_t size)
{
    if (size <= child->area_size)
        return SHORE_OK;

    void *area = ftruncate(child->area_file, (off_t)size) == 0
                     ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, child->area_file, 0)
                     : MAP_FAILED;
    if (area == MAP_FAILED)
        return child->host->fail_errno(errno, "cannot share memory with %s", child->title);
    if (child->area)
        munmap(child->area, child->area_size);
    child->area = area;
    child->area_size = size;
    return SHORE_OK;
}

void child_send(const struct child *child, const void *message, size_t size)
{
    send(child->socket, message, size, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static bool await_message(const struct child *child, double deadline)
{
    struct pollfd socket = {child->socket, POLLIN};
    int ready;

    do
        ready = poll(&socket, 1, (int)MIN(ceil(MAX(deadline - child->host->now(), 0) * 1000), INT_MAX));
    while (ready < 0 && errno == EINTR);
    return ready > 0;
}

/* Returns 1 if it has ended, and -1 if the application has reaped it, so that its id may be another's by now. */
static int glance(const struct child *child)
{
    siginfo_t state = {0};

    return waitid(P_PID, (id_t)child->id, &state, WEXITED | WNOHANG | WNOWAIT) == 0 ? state.si_pid != 0 : -1;
}

static void reap(struct child *child, double deadline)
{
    const struct timespec pause = shore_timespec(GLANCE_SECONDS);

    while (glance(child) == 0 && child->host->now() < deadline)
        nanosleep(&pause, NULL);
    if (glance(child) >= 0 && kill(-child->id, SIGKILL) == 0) {
        while (waitpid(child->id, &child->ending, 0) < 0 && errno == EINTR)
            continue;
    }
    child->id = 0;
}

shore_status child_receive(struct child *child, void *message, size_t size, double deadline)
{
    const shore_host *host = child->host;

    if (child->id > 0 && !await_message(child, deadline)) {
        reap(child, 0);
        return host->fail(SHORE_TIMEOUT, "timed out waiting for %s", child->title);
    }
    if (child->id > 0 && recv(child->socket, message, size, MSG_DONTWAIT | MSG_TRUNC) == (ssize_t)size)
        return SHORE_OK;

    if (child->id > 0)
        reap(child, host->now() + GRACE_SECONDS);
    if (WIFSIGNALED(child->ending))
        return host->fail(SHORE_IO, "%s has ended: %s", child->title, strsignal(WTERMSIG(child->ending)));
    return host->fail(SHORE_IO, "%s has ended with status %d", child->title, WEXITSTATUS(child->ending));
}

/* A fork of this process may have the socket too, so closing it would not do. */
void child_end(struct child *child, double deadline)
{
    if (child->id > 0) {
        shutdown(child->socket, SHUT_WR);
        await_message(child, deadline);
        reap(child, 0);
    }
    if (child->area)
        munmap(child->area, child->area_size);
    if (child->area_file >= 0)
        close(child->area_file);
    if (child->socket >= 0)
        close(child->socket);
}
