/* A worker, as the adios2 backend sees it. */
#include "process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol.h"

/* The dynamic loader's exit status when a library is missing. */
enum {
    CANNOT_LOAD = 127
};

/* It lies beside this plugin. */
static void name_worker(char path[PATH_MAX])
{
    static const char anchor;
    char plugin[PATH_MAX];
    Dl_info library = {.dli_fname = ""};

    dladdr(&anchor, &library);
    snprintf(plugin, sizeof plugin, "%s", library.dli_fname);
    snprintf(path, PATH_MAX, "%s/" WORKER_NAME, dirname(plugin));
}

static char *find_variable(const char *start)
{
    char **entry = environ;

    while (entry && *entry && strncmp(*entry, start, strlen(start)) != 0)
        entry++;
    return entry ? *entry : NULL;
}

/* It gets no preloaded libraries, none of the user's settings for ADIOS2, which crashes without a HOME, and no Ctrl+C:
 * it ends with its socket. Returns an errno. */
static int spawn(struct process *process, char *program, const char *path, int socket)
{
    char *arguments[] = {program, (char *)path, NULL};
    char *environment[] = {"HOME=/nonexistent", find_variable("LD_LIBRARY_PATH="), NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, SOCKET_FILE);
    posix_spawn_file_actions_adddup2(&actions, process->area_file, AREA_FILE);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, AREA_FILE + 1);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

    int number = posix_spawn(&process->id, program, &actions, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return number;
}

static bool await_message(const struct process *process)
{
    double deadline = shore_seconds(process->host->deadline());
    struct pollfd socket = {process->socket, POLLIN};
    int ready;

    do
        ready = poll(&socket, 1, (int)MIN(MAX(deadline - process->host->now(), 0) * 1000, INT_MAX));
    while (ready < 0 && errno == EINTR);
    return ready > 0;
}

static int reap(struct process *process)
{
    int ending = 0;

    while (waitpid(process->id, &ending, 0) < 0 && errno == EINTR)
        continue;
    process->id = 0;
    return ending;
}

static shore_status fail_ended(struct process *process)
{
    char program[PATH_MAX];
    int ending = reap(process);

    name_worker(program);
    if (WIFEXITED(ending) && WEXITSTATUS(ending) == CANNOT_LOAD)
        return process->host->fail(SHORE_IO, "ADIOS2's library is missing; `ldd %s` names it", program);
    return process->host->fail(SHORE_IO, "the process that writes for ADIOS2 has ended%s%s",
                               WIFSIGNALED(ending) ? ": " : "",
                               WIFSIGNALED(ending) ? sigdescr_np(WTERMSIG(ending)) : "");
}

static shore_status receive_answer(struct process *process)
{
    const shore_host *host = process->host;
    struct answer answer;

    if (!await_message(process)) {
        kill(process->id, SIGKILL);
        reap(process);
        return host->fail(SHORE_TIMEOUT, "timed out waiting for the process that writes for ADIOS2");
    }
    if (recv(process->socket, &answer, sizeof answer, 0) != sizeof answer)
        return fail_ended(process);
    if (!answer.failed)
        return SHORE_OK;
    return answer.number ? host->fail_errno(answer.number, "ADIOS2 failed") : host->fail(SHORE_IO, "ADIOS2 failed");
}

shore_status process_start(struct process *process, const shore_host *host, const char *path)
{
    char program[PATH_MAX];
    int sockets[2];

    *process = (struct process){host, .socket = -1, .area_file = memfd_create("shore-adios2", MFD_CLOEXEC)};
    if (process->area_file < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return host->fail_errno(errno, "cannot start a process for ADIOS2");
    process->socket = sockets[0];

    name_worker(program);
    int number = spawn(process, program, path, sockets[1]);
    close(sockets[1]);
    return number == 0 ? receive_answer(process) : host->fail_errno(number, "cannot start %s", program);
}

static shore_status enlarge_area(struct process *process, size_t size)
{
    if (process->area)
        munmap(process->area, process->area_size);
    process->area = NULL;
    process->area_size = 0;

    void *area = ftruncate(process->area_file, (off_t)size) == 0
                     ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, process->area_file, 0)
                     : MAP_FAILED;
    if (area == MAP_FAILED)
        return process->host->fail_errno(errno, "cannot share memory with the process that writes for ADIOS2");
    process->area = area;
    process->area_size = size;
    return SHORE_OK;
}

shore_status process_write(struct process *process, const shore_payload *payload)
{
    shore_status status = payload->size > process->area_size ? enlarge_area(process, payload->size) : SHORE_OK;
    if (!process->area)
        return status;

    struct request request = {process->area_size, payload->rows, payload->layout};
    memcpy(process->area, payload->data, payload->size);
    send(process->socket, &request, sizeof request, MSG_NOSIGNAL);
    return receive_answer(process);
}

/* A forked child may have the socket too, so closing it would not do. */
void process_end(struct process *process)
{
    if (process->id > 0) {
        shutdown(process->socket, SHUT_WR);
        if (!await_message(process))
            kill(process->id, SIGKILL);
        reap(process);
    }
    if (process->area)
        munmap(process->area, process->area_size);
    if (process->area_file >= 0)
        close(process->area_file);
    if (process->socket >= 0)
        close(process->socket);
}
