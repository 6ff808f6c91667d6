/* Shares out the memory that a client has in common with its daemon. */
#include "region.h"

#include <linux/mman.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "core/cells.h"
#include "core/thread.h"

void region_init(struct region *region, char *memory, size_t size, bool huge_pages)
{
    *region = (struct region){.count = MIN(size / REGION_GRANULE, REGION_GRANULES), .mutex = PTHREAD_MUTEX_INITIALIZER};
    region->memory = memory;
    region->enlarged = huge_pages ? 0 : UINT32_MAX;
}

/* At least region->count if the buffer lies elsewhere. */
static size_t granule_of(const struct region *region, const void *buffer)
{
    return ((uintptr_t)buffer - (uintptr_t)region->memory) / REGION_GRANULE;
}

char *region_take(struct region *region, size_t size)
{
    size_t length = howmany(size, REGION_GRANULE);
    size_t start = 0;
    SHORE_LOCKED(&region->mutex);

    for (size_t next = 0; next < region->count;) {
        if (region->blocks[next].length > 0) {
            start = next += region->blocks[next].length;
        } else if (++next - start == length) {
            region->blocks[start].length = (uint16_t)length;
            return region->memory + start * REGION_GRANULE;
        }
    }
    return NULL;
}

/* Most systems give shared memory huge pages only when told to collapse some. It is for speed, so they may refuse. */
void region_enlarge_pages(struct region *region, const char *block, size_t size)
{
    size_t start = (size_t)(block - region->memory);

    for (size_t page = start / HUGE_PAGE; size >= HUGE_PAGE / 2 && page * HUGE_PAGE < start + size; page++) {
        uint32_t bit = UINT32_C(1) << page;

        if (!(atomic_fetch_or(&region->enlarged, bit) & bit)) {
            madvise(region->memory + page * HUGE_PAGE, 1, MADV_POPULATE_READ);
            madvise(region->memory + page * HUGE_PAGE, HUGE_PAGE, MADV_COLLAPSE);
        }
    }
}

bool region_give(struct region *region, void *buffer)
{
    size_t start = granule_of(region, buffer);
    if (start >= region->count)
        return false;
    SHORE_LOCKED(&region->mutex);

    if (region->blocks[start].abandoned)
        madvise(buffer, region->blocks[start].length * REGION_GRANULE, MADV_DONTNEED);
    else
        region->blocks[start].length = 0;
    return true;
}

size_t region_block_size(struct region *region, const void *buffer)
{
    size_t start = granule_of(region, buffer);
    if (start >= region->count || buffer != region->memory + start * REGION_GRANULE)
        return 0;
    SHORE_LOCKED(&region->mutex);

    return region->blocks[start].abandoned ? 0 : region->blocks[start].length * REGION_GRANULE;
}

void region_abandon(struct region *region, void *buffer)
{
    size_t start = granule_of(region, buffer);
    SHORE_LOCKED(&region->mutex);

    region->blocks[start].abandoned = true;
    (void)mmap(buffer, region->blocks[start].length * REGION_GRANULE, PROT_READ | PROT_WRITE,
               MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void region_trim(struct region *region)
{
    SHORE_LOCKED(&region->mutex);

    for (size_t next = 0; next < region->count;) {
        size_t start = next;

        while (next < region->count && region->blocks[next].length == 0)
            next++;
        if (next > start)
            madvise(region->memory + start * REGION_GRANULE, (next - start) * REGION_GRANULE, MADV_REMOVE);
        else
            next += region->blocks[next].length;
    }
}
