/* Reads a task's dictionary from a request, and checks what libshore would have got right in an embedded store. */
#ifndef SHORE_DAEMON_DICTIONARY_H
#define SHORE_DAEMON_DICTIONARY_H

#include "exchange.h"

/* Parses the request's text within the budget. */
shore_status dictionary_parse(struct exchange *exchange, json_t **text);

/* Sets the job's dictionary, cells and runs. */
shore_status dictionary_read(struct exchange *exchange);

/* The dictionary must have been read. */
static inline bool dictionary_is(json_t *dictionary, const char *operation)
{
    return strcmp(json_string_value(json_object_get(dictionary, "operation")), operation) == 0;
}

#endif
