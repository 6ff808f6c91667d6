/* Where the calls of an import go: to a store, or through a pipe to the process that has opened it. */
#ifndef SHORE_COMMAND_ARRAY_SINK_H
#define SHORE_COMMAND_ARRAY_SINK_H

#include <stdio.h>

#include "client/library.h"
#include "writeback.h"

/* With a relay, the calls get no answer: one that fails does so at the other end. */
struct sink {
    struct writeback writeback; /* with the store */
    FILE *relay;
};

#define AUTO_SINK __attribute__((cleanup(sink_finish))) struct sink

/* Waits for what it does in the background. It may be called again. */
static inline shore_status sink_finish(struct sink *sink)
{
    return writeback_finish(&sink->writeback);
}

/* As library_put and library_delete. */
shore_status sink_put(struct sink *sink, const shore_ref *at, const shore_cells *cells, json_t *options);
shore_status sink_delete(struct sink *sink, const char *doid, const char *column, json_t *options);

/* Sends a JSON object that is no call, and takes it over. */
shore_status sink_notify(FILE *relay, json_t *notice);

/* Receives one message from the other end of a relay. It makes a call, and sets *size to the bytes of its cells; or it
 * sets *notice, which the caller owns. */
shore_status sink_receive(int relay, struct sink *sink, size_t *size, json_t **notice);

#endif
