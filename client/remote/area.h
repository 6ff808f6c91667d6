/* Chooses the way for one task's cells: where they lie, through other shared memory, or with the messages. */
#ifndef SHORE_CLIENT_REMOTE_AREA_H
#define SHORE_CLIENT_REMOTE_AREA_H

#include "admission.h"
#include "core/network/piece.h"

struct area {
    struct path path;
    struct region *region;
    bool borrowed; /* for this task; otherwise it is the buffer of the cells themselves */
};

/* `size` is that of the cells, or the most that it can be. Names the area, if there is one, in the task's header. */
shore_status area_choose(struct area *area, struct admission *admission, const void *buffer, uint64_t size,
                         json_t *header);

/* `exposed` says that the daemon may yet write to it. */
void area_leave(struct area *area, bool exposed);

#endif
