/* A worker, as the adios2 backend sees it. */
#include "process.h"

#include <sys/wait.h>
#include <unistd.h>

#include "../../common/segments/payload.h"
#include "protocol.h"

/* The dynamic loader's exit status when a library is missing. */
enum {
    CANNOT_LOAD = 127
};

static char *find_variable(const char *start)
{
    char **entry = environ;

    while (entry && *entry && strncmp(*entry, start, strlen(start)) != 0)
        entry++;
    return entry ? *entry : NULL;
}

static shore_status receive_answer(struct child *process)
{
    const shore_host *host = process->host;
    struct answer answer;

    shore_status status = child_receive(process, &answer, sizeof answer, shore_seconds(host->deadline()));
    if (status != SHORE_OK || !answer.failed)
        return status;
    return answer.number ? host->fail_errno(answer.number, "ADIOS2 failed") : host->fail(SHORE_IO, "ADIOS2 failed");
}

/* It gets no preloaded libraries, and none of the user's settings for ADIOS2, which crashes without a HOME. */
shore_status process_start(struct child *process, const shore_host *host, const char *path)
{
    char program[PATH_MAX];
    char *arguments[] = {program, (char *)path, NULL};
    char *environment[] = {"HOME=/nonexistent", find_variable("LD_LIBRARY_PATH="), NULL};

    child_locate(WORKER_NAME, program);
    shore_status status = child_start(
        process, host, &(struct launch){"the process that writes for ADIOS2", arguments, environment, -1, true});
    if (status == SHORE_OK)
        status = receive_answer(process);
    if (WIFEXITED(process->ending) && WEXITSTATUS(process->ending) == CANNOT_LOAD)
        return host->fail(SHORE_IO, "ADIOS2's library is missing; `ldd %s` names it", program);
    return status;
}

shore_status process_write(struct child *process, const shore_payload *payload)
{
    shore_status status = child_reserve(process, payload->size);
    if (status != SHORE_OK)
        return status;

    struct request request = {process->area_size, payload->rows, payload->layout};
    payload_copy(payload, 0, payload->size, process->area);
    child_send(process, &request, sizeof request);
    return receive_answer(process);
}

void process_end(struct child *process)
{
    child_end(process, shore_seconds(process->host->deadline()));
}
