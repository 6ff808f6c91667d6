/* What the step `stencil` and a worker say to each other. stencil_worker.py has the same in Python.
 *
 * A worker's arguments are its parent's id, the function's file and perhaps a device's number. It loads the function
 * and answers, and unless that failed it sends the signature. Then it answers each request.
 */
#ifndef SHORE_STENCIL_PROTOCOL_H
#define SHORE_STENCIL_PROTOCOL_H

#include <shore/stencil_abi.h>

#include "../../../common/child/files.h"

enum {
    TABLES_FILE = EXTRA_FILE,
    MESSAGE_SIZE = 1016
};

/* The area has the windows, and after them the result. */
struct request {
    int64_t area_size;
    int64_t tables_size;
    int64_t result_offset;
    shore_stencil_block block;
};

struct answer {
    uint64_t faults;            /* as shore_stencil_function.run returns them */
    char message[MESSAGE_SIZE]; /* empty unless it failed */
};

#endif
