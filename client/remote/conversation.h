/* The messages of one call to a daemon. It lasts while the daemon shows signs of life, however long the task takes. */
#ifndef SHORE_CLIENT_REMOTE_CONVERSATION_H
#define SHORE_CLIENT_REMOTE_CONVERSATION_H

#include "core/network/wire.h"
#include "lines.h"

struct conversation {
    struct line *line;
    double patience;       /* the longest silence, in seconds */
    double deadline;       /* which moves on with each sign of life */
    double begun_deadline; /* as it was when the present request began */
    double wait_until;     /* 0 if the task does not wait */
    double absent_after;   /* when to stop waiting for a daemon that is not there or hangs up; 0: at the deadline */
    double detour_after;   /* seconds of silence after which another way is to be tried; 0 if there is none */
    double heard_at;
    double pause; /* before the next request, after one was turned away */
    unsigned losses;
    bool lent;
    bool hung_up; /* the daemon had, at the last silence */
};

/* Its patience is this thread's timeout. */
struct conversation conversation_new(struct line *line);

/* A new header that begins a request. What still comes about earlier ones is ignored. */
json_t *conversation_request(struct conversation *conversation, const char *type);

/* A new header about the present request. */
json_t *conversation_header(const struct conversation *conversation, const char *type);

/* With `lend`, the attachment must stay as it is until conversation_end. */
shore_status conversation_say(struct conversation *conversation, json_t *header, const char *text,
                              shore_bytes attachment, bool lend);
void conversation_say_briefly(struct conversation *conversation, const char *type);

bool conversation_must_answer(const struct letter *letter);

/* The next message that needs an answer, or ends the request. SHORE_UNREACHABLE calls for a detour. */
shore_status conversation_hear(struct conversation *conversation, struct letter *letter);

/* After "busy", "unknown" or "no_session": pauses if need be, and fails if it is too late to ask again. */
shore_status conversation_recover(struct conversation *conversation, const struct letter *setback);

/* Reads a reply's text into a new object. A failure that it reports becomes this thread's. */
shore_status conversation_read_reply(const struct letter *reply, json_t **text);

/* Takes back what was lent. Unless the last request was `answered`, it hangs up, which cancels that. */
void conversation_end(struct conversation *conversation, bool answered);

#endif
