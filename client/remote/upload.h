/* Sends a put's cells: with the task if they are few, else piece by piece as the daemon asks. */
#ifndef SHORE_CLIENT_REMOTE_UPLOAD_H
#define SHORE_CLIENT_REMOTE_UPLOAD_H

#include "area.h"

struct upload {
    const shore_cells *cells;
    uint64_t offsets_size;
    uint64_t size; /* of the offsets and the content */
};

/* Checks the cells, of which the daemon's corrector will see only the description. */
shore_status upload_prepare(struct upload *upload, const shore_cells *cells, json_t *dictionary);

/* Chooses the area, and sends the task. */
shore_status upload_begin(const struct upload *upload, struct conversation *conversation, struct admission *admission,
                          struct area *area, json_t *header, const char *text);

shore_status upload_answer(const struct upload *upload, struct conversation *conversation, const struct path *path,
                           const struct letter *want);

#endif
