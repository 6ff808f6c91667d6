/* Shares out the memory that a client has in common with its daemon. Thread-safe. */
#ifndef SHORE_CLIENT_REMOTE_REGION_H
#define SHORE_CLIENT_REMOTE_REGION_H

#include <pthread.h>

#include <shore/plugin.h>

#define REGION_GRANULE SHORE_KIB(64)

enum {
    REGION_GRANULES = 512
};

struct region {
    char *memory; /* NULL if there is none */
    size_t count; /* of granules */
    pthread_mutex_t mutex;
    _Atomic uint32_t enlarged; /* a bit for each huge page that is not to be made, or made again */
    struct {
        uint16_t length; /* of the block that starts here, in granules; 0 if none does */
        bool abandoned;
    } blocks[REGION_GRANULES];
};

void region_init(struct region *region, char *memory, size_t size, bool huge_pages);

/* NULL if there is no room. The lowest block is taken, since its pages are the likeliest to be there already. */
char *region_take(struct region *region, size_t size);

/* For a block whose first `size` bytes are about to be filled. Faulting in small pages takes longer than that. */
void region_enlarge_pages(struct region *region, const char *block, size_t size);

/* False if the buffer lies elsewhere. */
bool region_give(struct region *region, void *buffer);

/* The bytes of the block that starts at `buffer`; 0 if there is none that the daemon sees. */
size_t region_block_size(struct region *region, const void *buffer);

/* For a block that the daemon may yet write to: it becomes private, loses its content, and is never taken again. */
void region_abandon(struct region *region, void *buffer);

/* Frees the pages that are in no block. */
void region_trim(struct region *region);

#endif
