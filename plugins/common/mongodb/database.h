/* A database in MongoDB, whose every call ends at the task's deadline. Thread-safe. */
#ifndef SHORE_COMMON_DATABASE_H
#define SHORE_COMMON_DATABASE_H

#include <mongoc/mongoc.h>
#include <pthread.h>

#include <shore/plugin.h>

#include "document.h"

struct database {
    const shore_host *host;
    mongoc_uri_t *uri;
    const char *name;
    char where[512]; /* for messages: the first server and the database, without credentials */
    pthread_mutex_t mutex;
    struct client *idle;
};

typedef shore_status document_visitor(void *context, const bson_t *document);

/* Reads the key "url", and connects to nothing. Whatever the result, the caller calls database_close. */
shore_status database_open(struct database *database, const shore_host *host, json_t *config);
void database_close(struct database *database);

/* The calls below are repeated if a connection that lay idle turns out to be broken, so they must bear that. A change
 * is in the journals of a majority of the servers when it returns. After a failure it may be made all the same. */

/* A document whose _id is there already is left out. */
shore_status database_insert(struct database *database, const char *collection, const bson_t **documents, size_t count);
shore_status database_update(struct database *database, const char *collection, const bson_t *filter,
                             const bson_t *update, bool *matched);
shore_status database_delete(struct database *database, const char *collection, const bson_t *filter);
/* `options` and `visit` may be NULL. */
shore_status database_find(struct database *database, const char *collection, const bson_t *filter,
                           const bson_t *options, document_visitor *visit, void *context);
shore_status database_command(struct database *database, const bson_t *command);

#endif
