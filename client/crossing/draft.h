/* The two halves of a copy to another store: making a draft there, and publishing it. */
#ifndef SHORE_CLIENT_CROSSING_DRAFT_H
#define SHORE_CLIENT_CROSSING_DRAFT_H

#include "carrier.h"

#define CROSSING_SNAPSHOT "crossing"

struct crossing {
    struct carrier carrier;
    json_t *options;
    json_t *source; /* for the target's provenance */
    bool moving;
    bool overwrite;
    bool asked_durable;
    shore_ref to;
    shore_ref draft;
    bool durable;    /* the draft is */
    json_t *derived; /* the source's reply, if it has made a result in its snapshot; or NULL */
};

static inline bool crossing_is_whole(const shore_ref *from, const shore_ref *to)
{
    return !from->column || (from->row == 0 && from->rows == SHORE_ALL_ROWS && to->row == 0);
}

/* Whether the target is to do more with the cells than to keep them. */
bool crossing_reworks(const struct crossing *crossing);

/* Carries one state of the source into the draft. For a move it also verifies that, and makes it durable. */
shore_status draft_make(struct crossing *crossing, const shore_ref *from);

shore_status draft_publish(const struct crossing *crossing);

#endif
