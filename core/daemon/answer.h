/* Sends a client messages about its request. One that is lost is made up for when the client asks. */
#ifndef SHORE_DAEMON_ANSWER_H
#define SHORE_DAEMON_ANSWER_H

#include "../network/wire.h"
#include "daemon.h"

/* `text` may be NULL. */
shore_status answer_send(struct daemon *daemon, const struct letter *request, json_t *header, json_t *text,
                         shore_bytes attachment);

/* A message that is only its type. */
void answer_briefly(struct daemon *daemon, const struct letter *request, const char *type);

/* A reply with this thread's error, for a request that never became a task. */
void answer_refusal(struct daemon *daemon, const struct letter *request, shore_status status);

/* A new header for a reply. */
json_t *answer_header(const struct letter *request, shore_status status);

#endif
