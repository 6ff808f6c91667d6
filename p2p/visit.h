/* A client's task as the router sees it. The corrector has not: what is malformed is left for that to refuse. */
#ifndef SHORE_P2P_VISIT_H
#define SHORE_P2P_VISIT_H

#include "ownership.h"

struct visit {
    struct cluster *cluster;
    shore_task *task; /* until `enter` returns */
    double began;
    double until;
    double timeout;
    bool local;      /* it is about this daemon's store as that is */
    bool redirected; /* its sender was told that the object is here, and asks its own daemon again if it is not */
    bool afresh;     /* which has then been wrong */
    bool patient;

    const char *doid;
    json_t *asked_doid; /* if the task's has been replaced by that of a fragment */
    char *unit;         /* NULL if the task is about none */
    bool from_snapshot;
    bool found_here; /* when the task began */
    struct whereabouts source;
    struct whereabouts target;
    json_t *seen; /* what the task's steps have found of the objects that they read; or NULL */
    bool idle;
};

typedef shore_status visit_rule(struct visit *visit);

/* Sets *unit, which the caller frees, to NULL for a doid that no unit holds or is not valid. */
shore_status visit_read_unit(const struct visit *visit, const char *doid, char **unit);

/* Finds what the task's doid names. SHORE_ELSEWHERE, with the reply saying where, if a peer has it. A task with the
 * option `fragment` is made one about that. */
shore_status visit_find_source(struct visit *visit, enum intent intent);

/* Whether the source is a draft, and so lies at this daemon. */
bool visit_is_draft(const struct visit *visit);

/* Whether the doid is that of a partitioned object itself, whose sender has yet to take that into account. */
bool visit_needs_map(const struct visit *visit);
shore_status visit_send_map(const struct visit *visit);

/* Concludes a change that was made here already. */
shore_status visit_recall(struct visit *visit);

/* Adds a daemon's `node` and `location` to the reply. */
shore_status visit_name_node(const struct visit *visit, const char *id);

/* Whether this daemon has done the task before. */
shore_status visit_find_receipt(const struct visit *visit, shore_outcome *outcome);

#endif
