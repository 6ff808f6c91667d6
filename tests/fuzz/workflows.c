/* The text of a workflow file. */
#include <sys/mman.h>
#include <unistd.h>

#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct stages stages;
    struct store *store = &open_engine()->store;
    int file = memfd_create("workflow", MFD_CLOEXEC);
    struct workflow *workflow = NULL;
    char path[32];

    stages.config = &store->site.config;
    stages.host = &store->site.host;
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (write(file, data, size) == (ssize_t)size && workflow_read(&stages, "fuzzed", path, &workflow) == SHORE_OK)
        workflow_release(workflow);
    close(file);
    return 0;
}
