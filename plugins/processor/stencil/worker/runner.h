/* How a worker runs a built function. Each of the programs has one way, and shares the rest, which is main.c. */
#ifndef SHORE_STENCIL_RUNNER_H
#define SHORE_STENCIL_RUNNER_H

#include "protocol.h"

/* Sends a failure as the answer, and ends the worker. */
_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* `library` is from dlopen, and `device` is NULL unless the step names one. */
void runner_open(void *library, const shore_stencil_function *function, const char *device);

/* Returns the faults. */
uint64_t runner_run(const shore_stencil_function *function, const struct request *request, char *area,
                    const char *tables);

#endif
