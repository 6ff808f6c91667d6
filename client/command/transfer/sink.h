/* Where the calls of an import go: to a store, or through a pipe to the process that has opened it. */
#ifndef SHORE_COMMAND_SINK_H
#define SHORE_COMMAND_SINK_H

#include <stdio.h>

#include "client/json_calls.h"

/* With a relay, the calls get no answer: one that fails does so at the other end. */
struct sink {
    shore_t *store;
    FILE *relay;
};

/* As library_put and library_delete. */
shore_status sink_put(struct sink sink, const shore_ref *at, const shore_cells *cells, uint64_t *first_row,
                      json_t *options);
shore_status sink_delete(struct sink sink, const char *doid, const char *column, json_t *options);

/* Sends a JSON object that is no call, and takes it over. */
shore_status sink_notify(FILE *relay, json_t *notice);

/* Receives one message from the other end of a relay. It makes a call, and sets *size to the bytes of its cells; or it
 * sets *notice, which the caller owns. */
shore_status sink_receive(int relay, shore_t *store, size_t *size, json_t **notice);

#endif
