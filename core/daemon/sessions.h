/* What the daemon keeps for one handle of a client: its drafts and its data networks.
 *
 * A session lasts while one of the connections that have used it does. All functions take the daemon's mutex.
 */
#ifndef SHORE_DAEMON_SESSIONS_H
#define SHORE_DAEMON_SESSIONS_H

#include "daemon.h"

enum {
    SESSION_PEERS = 8 /* those that came last */
};

struct session {
    uint64_t token;
    uint64_t drafts; /* the catalogue's number for it */
    json_t *sender;
    struct pairing memory;
    struct pairing carrier;
    bool huge_pages; /* its client may make them of its memory */
    atomic_bool drafted;

    LIST_ENTRY(session) link;
    shore_proof proof;
    shore_key key;
    shore_peer peers[SESSION_PEERS];
    size_t peer_count;
    size_t users;
    size_t mapped; /* bytes at the start of its memory that daemon->mappings pays for */
    bool recent;   /* it has used its memory since the last sweep */
};

/* Pairs with the best of the data networks that the hello's text offers, and adds their answers. The sender is its
 * first user. SHORE_BUSY if there are too many. */
shore_status session_begin(struct daemon *daemon, const shore_message *hello, json_t *text, json_t *answers,
                           struct session **begun);

/* The sender's session with this token, with one more user, or NULL. */
struct session *session_join(struct daemon *daemon, const shore_message *message, uint64_t token);

/* `session` may be NULL. With `farewell`, it ends as soon as it has no user. */
void session_leave(struct daemon *daemon, struct session *session, bool farewell);

/* Whether the first `size` bytes of its memory may stay mapped after the task. */
bool session_keep_mapped(struct daemon *daemon, struct session *session, size_t size);

/* Ends those whose connections are gone, or with `all` every one, and unmaps the pages of idle ones. */
void sessions_sweep(struct daemon *daemon, bool all);

#endif
