/* Runs a built function on the worker's own core. */
#include "runner.h"

void runner_open(void *library, const shore_stencil_function *function, const char *device)
{
    (void)library;
    (void)function;
    (void)device;
}

uint64_t runner_run(const shore_stencil_function *function, const struct request *request, char *area,
                    const char *tables)
{
    return function->run(&request->block, area, tables, area + request->result_offset);
}
