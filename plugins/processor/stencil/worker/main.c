/* A worker: loads one built function, and applies it to the blocks that its parent puts in shared memory. */
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "runner.h"

struct mapping {
    int file;
    int protection;
    void *data;
    size_t size;
};

void give_up(const char *format, ...)
{
    struct answer answer = {0};
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(answer.message, sizeof answer.message, format, arguments);
    va_end(arguments);
    send(SOCKET_FILE, &answer, sizeof answer, MSG_NOSIGNAL);
    _exit(EXIT_FAILURE);
}

static const shore_stencil_function *load(const char *file, const char *device)
{
    void *library = dlopen(file, RTLD_NOW);
    if (!library)
        give_up("%s", dlerror());

    const shore_stencil_function *function = dlsym(library, "shore_stencil");
    if (!function)
        give_up("%s has no SHORE_STENCIL or SHORE_REDUCTION", file);
    if (function->signature.abi != SHORE_STENCIL_ABI)
        give_up("%s was built for ABI %" PRId64 ", but this is %d; build it again with this shore-stencil", file,
                function->signature.abi, SHORE_STENCIL_ABI);
    runner_open(library, function, device);
    return function;
}

static void *map(struct mapping *mapping, int64_t size)
{
    if ((size_t)size == mapping->size)
        return mapping->data;
    if (mapping->data)
        munmap(mapping->data, mapping->size);

    mapping->size = (size_t)size;
    mapping->data = mmap(NULL, mapping->size, mapping->protection, MAP_SHARED, mapping->file, 0);
    if (mapping->data == MAP_FAILED)
        give_up("cannot map the shared memory: %s", strerror(errno));
    return mapping->data;
}

int main(int count, char **arguments)
{
    struct mapping area = {AREA_FILE, PROT_READ | PROT_WRITE};
    struct mapping tables = {TABLES_FILE, PROT_READ};
    struct answer answer = {0};
    struct request request;

    /* A function that hangs would never see the socket end. */
    if (count < 3 || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != strtol(arguments[1], NULL, 10))
        return EXIT_FAILURE;
    setvbuf(stdout, NULL, _IOLBF, 0);

    const shore_stencil_function *function = load(arguments[2], arguments[3]);
    send(SOCKET_FILE, &answer, sizeof answer, MSG_NOSIGNAL);
    send(SOCKET_FILE, &function->signature, sizeof function->signature, MSG_NOSIGNAL);
    while (TEMP_FAILURE_RETRY(recv(SOCKET_FILE, &request, sizeof request, 0)) == sizeof request) {
        answer.faults =
            runner_run(function, &request, map(&area, request.area_size), map(&tables, request.tables_size));
        send(SOCKET_FILE, &answer, sizeof answer, MSG_NOSIGNAL);
    }
    return EXIT_SUCCESS;
}
