/* Reads a task's dictionary from a request, and checks what libshore would have got right in an embedded store. */
#ifndef SHORE_DAEMON_DICTIONARY_H
#define SHORE_DAEMON_DICTIONARY_H

#include "../options.h"
#include "exchange.h"

/* Parses the request's text within the budget. */
shore_status dictionary_parse(struct exchange *exchange, json_t **text);

/* Sets the job's dictionary, cells and runs. */
shore_status dictionary_read(struct exchange *exchange);

static inline bool dictionary_is(json_t *dictionary, const char *operation)
{
    return options_say(dictionary, "operation", operation);
}

#endif
