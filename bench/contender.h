/* What the driver asks of a storage library. Each contender implements it, and ends the process on any failure. */
#ifndef SHORE_BENCH_CONTENDER_H
#define SHORE_BENCH_CONTENDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum sync {
    SYNC_NEVER,
    SYNC_AT_END,
    SYNC_EACH_PUT
};

/* One column: of complex64 matrices or, if ndim is 0, of int64 scalars. */
struct table {
    const char *directory; /* exists, and is the contender's alone */
    const char *url;       /* of the server that keeps the table, or NULL */
    uint32_t ndim;
    uint64_t shape[2];
    size_t row_size;
    uint64_t rows;
    bool buffered; /* a put need not reach other processes before close */
    enum sync sync;
};

struct contender;

/* True if the library honours table->sync. For the others the driver syncs every file in the directory. */
extern const bool contender_syncs;

/* Opens the table, which outlives the contender, and creates it if `writing`. */
struct contender *contender_open(const struct table *table, bool writing);

/* Rows come in order. The library must be done with `cell` on return, as it must for a producer with one buffer. */
void contender_put(struct contender *contender, uint64_t row, const void *cell);

/* Rows come in order. */
void contender_get(struct contender *contender, uint64_t row, void *cell);

/* Hands all that was put to the operating system. */
void contender_flush(struct contender *contender);

void contender_close(struct contender *contender);

#ifdef __cplusplus
}
#endif

#endif
