/* Notices small gets that go through a column in order, and reads the rows that come next. Thread-safe. */
#ifndef SHORE_CLIENT_READAHEAD_H
#define SHORE_CLIENT_READAHEAD_H

#include "link.h"
#include "shore.h"

struct readahead;

/* NULL if memory ran out. */
struct readahead *readahead_new(struct link *link);
void readahead_destroy(struct readahead *readahead);

/* Completes the get, unless it needs a task of its own, which will also report whatever is wrong with it. */
bool readahead_serve(struct readahead *readahead, const shore_ref *at, shore_cells *cells, const char *options);

/* Learns from a get that succeeded as a task. */
void readahead_observe(struct readahead *readahead, const shore_ref *at, const char *options, const struct job *job);

#endif
