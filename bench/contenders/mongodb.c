/* libmongoc: a document for each block, in the server's journal when the insert returns. */
#include "mongoc.h"

static mongoc_client_t *client;
static mongoc_collection_t *collection;

void blocks_connect(const struct table *table)
{
    mongoc_write_concern_t *concern = new_journaled();

    client = connect_to(table);
    collection = mongoc_client_get_collection(client, "bench", "table");
    mongoc_collection_set_write_concern(collection, concern);
    mongoc_write_concern_destroy(concern);
}

void blocks_write(const char *name, const void *data, size_t size)
{
    bson_t *document = BCON_NEW("_id", name, "data", BCON_BIN(BSON_SUBTYPE_BINARY, data, (uint32_t)size));
    bson_error_t error;

    check(mongoc_collection_insert_one(collection, document, NULL, NULL, &error), &error);
    bson_destroy(document);
}

void blocks_read(const char *name, void *data, size_t size)
{
    bson_t *filter = BCON_NEW("_id", name);
    mongoc_cursor_t *cursor = mongoc_collection_find_with_opts(collection, filter, NULL, NULL);
    const bson_t *document;
    const uint8_t *bytes;
    uint32_t length;
    bson_iter_t field;

    check(mongoc_cursor_next(cursor, &document) && bson_iter_init_find(&field, document, "data"), NULL);
    bson_iter_binary(&field, NULL, &length, &bytes);
    check(length == size, NULL);
    memcpy(data, bytes, size);
    mongoc_cursor_destroy(cursor);
    bson_destroy(filter);
}

void blocks_disconnect(void)
{
    mongoc_collection_destroy(collection);
    mongoc_client_destroy(client);
    mongoc_cleanup();
}
