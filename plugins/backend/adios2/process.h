/* A worker, as the adios2 backend sees it. One thread uses it at a time. */
#ifndef SHORE_ADIOS2_PROCESS_H
#define SHORE_ADIOS2_PROCESS_H

#include <shore/backend.h>

struct process {
    const shore_host *host;
    pid_t id;
    int socket;
    int area_file;
    void *area;
    size_t area_size;
};

/* Starts one that creates the segment at this path. Whatever the result, the caller calls process_end. */
shore_status process_start(struct process *process, const shore_host *host, const char *path);

/* Returns when the step is in the file. */
shore_status process_write(struct process *process, const shore_payload *payload);

void process_end(struct process *process);

#endif
