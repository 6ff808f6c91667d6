/* What the two contenders on libmongoc share. */
#ifndef SHORE_BENCH_MONGOC_H
#define SHORE_BENCH_MONGOC_H

#include <err.h>
#include <mongoc/mongoc.h>

#include "blocks.h"

static inline void check(bool succeeded, const bson_error_t *error)
{
    if (!succeeded)
        errx(EXIT_FAILURE, "libmongoc: %s", error ? error->message : "failed");
}

static inline mongoc_write_concern_t *new_journaled(void)
{
    mongoc_write_concern_t *concern = mongoc_write_concern_new();

    mongoc_write_concern_set_journal(concern, true);
    return concern;
}

static inline mongoc_client_t *connect_to(const struct table *table)
{
    mongoc_init();
    mongoc_client_t *client = mongoc_client_new(table->url);
    check(client, NULL);
    return client;
}

#endif
