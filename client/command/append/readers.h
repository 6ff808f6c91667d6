/* Imports many files at once, each into its own draft.
 *
 * The libraries of the formats serve one thread, so processes read the files. Drafts belong to one handle, so these
 * pass their calls on to the command. */
#ifndef SHORE_COMMAND_APPEND_READERS_H
#define SHORE_COMMAND_APPEND_READERS_H

#include "parts.h"

struct readers {
    const struct parts *parts;
    const char *format; /* or NULL */
    struct reader *all;
    size_t count;
};

#define AUTO_READERS __attribute__((cleanup(readers_stop))) struct readers

/* Forks, so it comes before the store is opened. */
shore_status readers_start(struct readers *readers, size_t count);

/* For parts whose store is open. Returns when all files are in the store, or one has failed. */
shore_status readers_collect(struct readers *readers);

void readers_stop(struct readers *readers);

#endif
