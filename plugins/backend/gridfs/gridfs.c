/* The gridfs backend: a GridFS file for each extent.
 *
 * It keeps to the GridFS specification, but not through libmongoc's streams. Those wait for the server's journal once
 * for each chunk, and cannot read from the middle of a file.
 */
#include <sys/param.h>

#include "../../common/mongodb/shelf.h"

#define CHUNK_SIZE SHORE_KIB(256)
#define LARGEST_FILE SHORE_MIB(8)

typedef struct {
    char text[sizeof((struct shelf *)NULL)->name + 8];
} collection_name;

static collection_name name_collection(const struct shelf *shelf, const char *part)
{
    collection_name name;

    snprintf(name.text, sizeof name.text, "%s.%s", shelf->name, part);
    return name;
}

static shore_status gridfs_attach(void *instance, const char *identity, bool create)
{
    struct shelf *shelf = instance;
    shore_status status = shelf_attach(shelf, identity, false);
    if (status != SHORE_NOT_FOUND || !create)
        return status;

    collection_name chunks = name_collection(shelf, "chunks");
    AUTO_BSON command =
        BCON_NEW("createIndexes", chunks.text, "indexes", "[", "{", "key", "{", "files_id", BCON_INT32(1), "n",
                 BCON_INT32(1), "}", "name", "files_id_1_n_1", "unique", BCON_BOOL(true), "}", "]");
    status = database_command(&shelf->database, command);
    return status == SHORE_OK ? shelf_attach(shelf, identity, true) : status;
}

static shore_status write_chunks(struct shelf *shelf, const char *name, const shore_payload *payload)
{
    bson_t *chunks[LARGEST_FILE / CHUNK_SIZE];
    size_t count = 0;

    for (uint64_t done = 0; done < payload->size; done += CHUNK_SIZE, count++) {
        uint32_t size = (uint32_t)MIN(CHUNK_SIZE, payload->size - done);
        bson_oid_t id;

        bson_oid_init(&id, NULL);
        chunks[count] = bson_sized_new(size + SHORE_KIB(1));
        BCON_APPEND(chunks[count], "_id", BCON_OID(&id), "files_id", name, "n", BCON_INT32((int32_t)count), "data",
                    BCON_BIN(BSON_SUBTYPE_BINARY, (const uint8_t *)payload->data + done, size));
    }
    shore_status status =
        database_insert(&shelf->database, name_collection(shelf, "chunks").text, (const bson_t **)chunks, count);
    while (count > 0)
        bson_destroy(chunks[--count]);
    return status;
}

/* It is the chunks that are listed, so they are written first and removed last. */
static shore_status gridfs_write(void *instance, const shore_payload *payload, shore_locator *locator)
{
    struct shelf *shelf = instance;
    shore_file_name name = shore_name_file(locator);

    shore_status status = write_chunks(shelf, name.text, payload);
    if (status != SHORE_OK)
        return status;

    AUTO_BSON file =
        BCON_NEW("_id", name.text, "filename", name.text, "length", BCON_INT64((int64_t)payload->size), "chunkSize",
                 BCON_INT32(CHUNK_SIZE), "uploadDate", BCON_DATE_TIME(time(NULL) * INT64_C(1000)));
    return database_insert(&shelf->database, name_collection(shelf, "files").text, (const bson_t *[]){file}, 1);
}

static shore_status copy_chunk(void *filling, const bson_t *chunk)
{
    uint32_t size;
    const uint8_t *bytes = document_bytes(chunk, "data", &size);

    filling_add(filling, bytes, size);
    return SHORE_OK;
}

static shore_status gridfs_read(void *instance, const shore_locator *locator, uint64_t offset, void *buffer,
                                size_t size)
{
    struct filling filling = filling_begin(locator, offset, buffer, size, CHUNK_SIZE);
    AUTO_BSON filter = BCON_NEW("files_id", filling.file.text, "n", "{", "$gte", BCON_INT32(filling.first_chunk), "$lt",
                                BCON_INT32(filling.first_chunk + filling.chunk_count), "}");
    AUTO_BSON options = BCON_NEW("sort", "{", "n", BCON_INT32(1), "}");

    return shelf_fill(instance, name_collection(instance, "chunks").text, filter, options, copy_chunk, &filling);
}

static shore_status gridfs_remove(void *instance, const shore_locator *locator)
{
    struct shelf *shelf = instance;
    shore_file_name name = shore_name_file(locator);
    AUTO_BSON file = BCON_NEW("_id", name.text);
    AUTO_BSON chunks = BCON_NEW("files_id", name.text);

    shore_status status = database_delete(&shelf->database, name_collection(shelf, "files").text, file);
    return status == SHORE_OK ? database_delete(&shelf->database, name_collection(shelf, "chunks").text, chunks)
                              : status;
}

static shore_status gridfs_list(void *instance, shore_file_visitor *visit, void *context)
{
    struct shelf *shelf = instance;

    return shelf_list(shelf, name_collection(shelf, "chunks").text, "files_id", visit, context);
}

SHORE_EXPORT const shore_backend shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(backend, "gridfs"), .open = shelf_open, .close = shelf_close},
    .kind = SHORE_BACKEND_REMOTE,
    .largest_file = LARGEST_FILE,
    .write = gridfs_write,
    .read = gridfs_read,
    .remove = gridfs_remove,
    .list = gridfs_list,
    .examine = shelf_examine,
    .attach = gridfs_attach,
};
