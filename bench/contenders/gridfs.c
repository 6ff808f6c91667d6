/* libmongoc's GridFS: a file for each block. Its streams would wait for the journal after each chunk, so only one more
 * small write does, which puts all before it there too. */
#include "mongoc.h"

static mongoc_client_t *client;
static mongoc_database_t *database;
static mongoc_gridfs_bucket_t *bucket;
static mongoc_collection_t *marks;

void blocks_connect(const struct table *table)
{
    mongoc_write_concern_t *concern = new_journaled();
    bson_error_t error;

    client = connect_to(table);
    database = mongoc_client_get_database(client, "bench");
    bucket = mongoc_gridfs_bucket_new(database, NULL, NULL, &error);
    check(bucket, &error);
    marks = mongoc_database_get_collection(database, "marks");
    mongoc_collection_set_write_concern(marks, concern);
    mongoc_write_concern_destroy(concern);
}

static bson_value_t id_of(const char *name)
{
    return (bson_value_t){BSON_TYPE_UTF8, .value.v_utf8 = {(char *)name, (uint32_t)strlen(name)}};
}

void blocks_write(const char *name, const void *data, size_t size)
{
    bson_value_t id = id_of(name);
    bson_t mark = BSON_INITIALIZER;
    bson_error_t error;

    mongoc_stream_t *stream = mongoc_gridfs_bucket_open_upload_stream_with_id(bucket, &id, name, NULL, &error);
    check(stream, &error);
    check(mongoc_stream_write(stream, (void *)data, size, 0) == (ssize_t)size && mongoc_stream_close(stream) == 0,
          NULL);
    mongoc_stream_destroy(stream);
    check(mongoc_collection_insert_one(marks, &mark, NULL, NULL, &error), &error);
}

void blocks_read(const char *name, void *data, size_t size)
{
    bson_value_t id = id_of(name);
    bson_error_t error;

    mongoc_stream_t *stream = mongoc_gridfs_bucket_open_download_stream(bucket, &id, &error);
    check(stream, &error);
    check(mongoc_stream_read(stream, data, size, size, 0) == (ssize_t)size, NULL);
    mongoc_stream_destroy(stream);
}

void blocks_disconnect(void)
{
    mongoc_collection_destroy(marks);
    mongoc_gridfs_bucket_destroy(bucket);
    mongoc_database_destroy(database);
    mongoc_client_destroy(client);
    mongoc_cleanup();
}
