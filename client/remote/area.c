/* Chooses the way for one task's cells. */
#include "area.h"

#include <sys/param.h>

#include "core/error.h"

/* Fewer bytes go with the message. More than the most pass in pieces, so that both sides work at once. */
#define LEAST_SHARED SHORE_KIB(4)
#define MOST_BORROWED SHORE_MIB(4)

shore_status area_choose(struct area *area, struct admission *admission, const void *buffer, uint64_t size,
                         json_t *header)
{
    struct region *region = &admission->region;

    *area = (struct area){{&admission->carrier}, region};
    if (size <= LEAST_SHARED)
        return SHORE_OK;

    area->borrowed = size > MIN(region_block_size(region, buffer), WIRE_LARGEST_AREA);
    area->path.area_size = roundup(area->borrowed ? MIN(size, MOST_BORROWED) : size, REGION_GRANULE);
    area->path.area = area->borrowed ? region_take(region, area->path.area_size) : (char *)buffer;
    if (area->path.area && buffer)
        region_enlarge_pages(region, area->path.area, area->path.area_size);
    if (area->path.area &&
        wire_set_pair(header, "area", (uint64_t)(area->path.area - region->memory), area->path.area_size) != 0)
        return fail_memory();
    return SHORE_OK;
}

void area_leave(struct area *area, bool exposed)
{
    if (area->path.area && exposed)
        region_abandon(area->region, area->path.area);
    if (area->path.area && area->borrowed)
        region_give(area->region, area->path.area);
}
