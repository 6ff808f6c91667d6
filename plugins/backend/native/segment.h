/* A segment that is being written: a large file that one thread at a time appends extents to. */
#ifndef SHORE_NATIVE_SEGMENT_H
#define SHORE_NATIVE_SEGMENT_H

#include "directory.h"

struct segment {
    struct segment *next;
    const struct directory *directory;
    uint64_t writer;
    uint64_t number;
    int file;
    uint64_t used;
    uint64_t allocated;
    bool listed;   /* its name is on the disk */
    char *staging; /* aligned memory for direct I/O; NULL if writes go through the page cache */
};

/* For payloads like this one. SHORE_EXISTS if the number is taken. */
shore_status segment_create(const struct directory *directory, const shore_payload *payload, uint64_t number,
                            struct segment **created);

bool segment_suits(const struct segment *segment, const shore_payload *payload);

/* Gives back the room that it did not use, and frees it. */
void segment_close(struct segment *segment);

/* After a failure the segment must be closed. */
shore_status segment_append(struct segment *segment, const shore_payload *payload, shore_locator *locator);

bool segment_is_full(const struct segment *segment);

#endif
