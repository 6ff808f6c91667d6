/* A worker, as the adios2 backend sees it. One thread uses it at a time. */
#ifndef SHORE_ADIOS2_PROCESS_H
#define SHORE_ADIOS2_PROCESS_H

#include <shore/backend.h>

#include "../../common/child/child.h"

/* Starts one that creates the segment at this path. Whatever the result, the caller calls process_end. */
shore_status process_start(struct child *process, const shore_host *host, const char *path);

/* Returns when the step is in the file. */
shore_status process_write(struct child *process, const shore_payload *payload);

void process_end(struct child *process);

#endif
