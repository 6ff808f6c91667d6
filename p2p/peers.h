/* The list of the cluster's daemons, as this one knows it and keeps it in its catalogue. Thread-safe.
 *
 * By id, each entry has the daemon's `url`, perhaps a `post` on the network of its launch, the time at which it
 * `joined`, a `version` that rises with each start, and `gone`, "left" or "forgotten", once it is. An id that is gone
 * never comes back, so two lists merge into the same one in any order.
 */
#ifndef SHORE_P2P_PEERS_H
#define SHORE_P2P_PEERS_H

#include "cluster.h"

enum phase {
    PHASE_SEEKING, /* a daemon that already belongs to the cluster */
    PHASE_JOINING,
    PHASE_SERVING,
    PHASE_LEAVING, /* it takes no new units */
    PHASE_OUTCAST, /* the others have forgotten it */
};

/* Sets cluster->peers, which the caller destroys whatever the result. */
shore_status peers_open(struct cluster *cluster);
void peers_destroy(struct peers *peers);

shore_identity peers_self(struct peers *peers);

/* A new reference to the list, with this daemon and those that are gone. It never changes. */
json_t *peers_list(struct peers *peers);

/* A new reference to the entry of a daemon that is not gone, or NULL. */
json_t *peers_find(struct peers *peers, const char *id);

/* The id of the daemon that has this id or URL. SHORE_INVALID if there is none. */
shore_status peers_resolve(struct peers *peers, const char *name, shore_identity *id);

/* A new list of the ids that are not gone, the earliest to join first. */
json_t *peers_by_seniority(struct peers *peers);

/* The same for two lists only if they are equal. */
json_int_t peers_digest(struct peers *peers);

/* Adopts, durably, what is newer in another list. */
shore_status peers_merge(struct peers *peers, json_t *list);

/* `how` is "left" or "forgotten". */
shore_status peers_strike(struct peers *peers, const char *id, const char *how);

/* Whether the store is recorded as a node, and whether it has finished joining. */
bool peers_are_recorded(struct peers *peers);
bool peers_are_settled(struct peers *peers);
shore_status peers_settle(struct peers *peers);

/* Takes a new id, for joining again. */
shore_status peers_renew(struct peers *peers);

/* Makes the store one that is in no cluster, from its next start. */
shore_status peers_erase(struct peers *peers, bool for_good);

/* The entries of the peers that the daemon left when it last stopped, unless that was for good. */
json_t *peers_former(struct peers *peers);

enum phase peers_phase(struct peers *peers);
void peers_set_phase(struct peers *peers, enum phase phase);

/* Fails if it is an outcast, or has not joined by then. */
shore_status peers_await_joining(struct peers *peers, double until);

/* Remembers who answered a round. */
void peers_note_answers(struct peers *peers, json_t *answers);

/* A new list for the operation `peers`. */
json_t *peers_report(struct peers *peers);

#endif
