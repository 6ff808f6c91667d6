/* A contender for a library whose every write waits for a server. Rows that may be buffered go in blocks of 4 MiB, and
 * others one by one. blocks.c does that, and each library supplies the rest. */
#ifndef SHORE_BENCH_BLOCKS_H
#define SHORE_BENCH_BLOCKS_H

#include "contender.h"

void blocks_connect(const struct table *table);

/* On return the bytes are the caller's again and, unless the table is buffered, on the server's disk. */
void blocks_write(const char *name, const void *data, size_t size);
void blocks_read(const char *name, void *data, size_t size);

/* Waits until every block is on the disk. */
void blocks_disconnect(void);

#endif
