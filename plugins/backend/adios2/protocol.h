/* What the adios2 backend and its worker say to each other, over a socket that keeps messages apart.
 *
 * The worker is given a segment's path, opens it and answers. It then writes a step for each request, and answers that.
 * When the socket ends it closes the segment.
 */
#ifndef SHORE_ADIOS2_PROTOCOL_H
#define SHORE_ADIOS2_PROTOCOL_H

#include <shore/extent.h>

#include "../../common/child/files.h"

#define WORKER_NAME "adios2-worker"
#define CELLS_FILE "/data.0"

/* Its cells are at the start of the shared area. */
struct request {
    uint64_t area_size;
    uint64_t rows;
    shore_layout layout;
};

struct answer {
    bool failed;
    int number; /* errno, if the disk is to blame */
};

#endif
