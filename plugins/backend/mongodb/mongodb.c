/* The mongodb backend: a document for each extent. Its bytes are a list of chunks, so a small read fetches only some.
 */
#include <sys/param.h>

#include "../../common/mongodb/shelf.h"

#define CHUNK_SIZE SHORE_KIB(64)

static shore_status mongodb_write(void *instance, const shore_payload *payload, shore_locator *locator)
{
    struct shelf *shelf = instance;
    AUTO_BSON document = bson_sized_new(payload->size + payload->size / 1024 + SHORE_KIB(1));
    bson_t chunks;

    BSON_APPEND_UTF8(document, "_id", shore_name_file(locator).text);
    BSON_APPEND_ARRAY_BEGIN(document, "chunks", &chunks);
    for (uint64_t done = 0; done < payload->size; done += CHUNK_SIZE) {
        char digits[16];
        const char *key;

        bson_uint32_to_string((uint32_t)(done / CHUNK_SIZE), &key, digits, sizeof digits);
        BSON_APPEND_BINARY(&chunks, key, BSON_SUBTYPE_BINARY, (const uint8_t *)payload->data + done,
                           (uint32_t)MIN(CHUNK_SIZE, payload->size - done));
    }
    bson_append_array_end(document, &chunks);
    return database_insert(&shelf->database, shelf->name, (const bson_t *[]){document}, 1);
}

static shore_status copy_chunks(void *filling, const bson_t *document)
{
    bson_iter_t chunks;
    bson_iter_t chunk;

    if (!bson_iter_init_find(&chunks, document, "chunks") || !bson_iter_recurse(&chunks, &chunk))
        return SHORE_OK;
    while (bson_iter_next(&chunk)) {
        const uint8_t *bytes;
        uint32_t size;

        bson_iter_binary(&chunk, NULL, &size, &bytes);
        filling_add(filling, bytes, size);
    }
    return SHORE_OK;
}

static shore_status mongodb_read(void *instance, const shore_locator *locator, uint64_t offset, void *buffer,
                                 size_t size)
{
    struct shelf *shelf = instance;
    struct filling filling = filling_begin(locator, offset, buffer, size, CHUNK_SIZE);
    AUTO_BSON filter = BCON_NEW("_id", filling.file.text);
    AUTO_BSON options = BCON_NEW("projection", "{", "chunks", "{", "$slice", "[", BCON_INT32(filling.first_chunk),
                                 BCON_INT32(filling.chunk_count), "]", "}", "}");

    return shelf_fill(shelf, shelf->name, filter, size < locator->size ? options : NULL, copy_chunks, &filling);
}

static shore_status mongodb_remove(void *instance, const shore_locator *locator)
{
    struct shelf *shelf = instance;
    shore_file_name name = shore_name_file(locator);
    AUTO_BSON filter = BCON_NEW("_id", name.text);

    return database_delete(&shelf->database, shelf->name, filter);
}

static shore_status mongodb_list(void *instance, shore_file_visitor *visit, void *context)
{
    struct shelf *shelf = instance;

    return shelf_list(shelf, shelf->name, "_id", visit, context);
}

SHORE_EXPORT const shore_backend shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(backend, "mongodb"), .open = shelf_open, .close = shelf_close},
    .kind = SHORE_BACKEND_REMOTE,
    .largest_file = SHORE_MIB(8), /* a document holds 16 MiB, with its keys */
    .write = mongodb_write,
    .read = mongodb_read,
    .remove = mongodb_remove,
    .list = mongodb_list,
    .examine = shelf_examine,
    .attach = shelf_attach,
};
