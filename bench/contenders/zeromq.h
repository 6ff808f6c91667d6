/* What the bare ZeroMQ client and its server share. A request is this frame and, for a put, one with the row. */
#ifndef SHORE_BENCH_ZEROMQ_H
#define SHORE_BENCH_ZEROMQ_H

#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <zmq.h>

struct request {
    uint64_t offset;
    uint64_t size;
};

static inline void check(int result)
{
    if (result < 0)
        errx(EXIT_FAILURE, "ZeroMQ: %s", zmq_strerror(zmq_errno()));
}

#endif
