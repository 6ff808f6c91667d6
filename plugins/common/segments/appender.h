/* A segment that this process writes with pwrite. */
#ifndef SHORE_SEGMENTS_APPENDER_H
#define SHORE_SEGMENTS_APPENDER_H

#include "payload.h"
#include "segments.h"

struct appender {
    struct segment segment; /* first */
    int file;
    uint64_t allocated;
    uint64_t capacity; /* past which nothing is allocated ahead */
    bool listed;       /* its name is on the disk */
};

/* Creates the empty file. SHORE_EXISTS if the name is taken. */
shore_status appender_create(struct appender *appender, uint64_t capacity);

/* Gives back the room that it did not use. */
void appender_close(struct segment *segment);

/* The steps of an append, with offsets among the cells. */
shore_status appender_allocate(struct appender *appender, uint64_t end);
shore_status appender_write(const struct appender *appender, const void *data, uint64_t size, uint64_t offset);
shore_status appender_write_payload(const struct appender *appender, const shore_payload *payload, uint64_t offset);
shore_status appender_finish(struct appender *appender, uint64_t end, bool durable);

/* The most bytes of cells that a file may have. Going past that would raise SIGXFSZ. */
uint64_t appender_limit(const struct directory *directory);

#endif
