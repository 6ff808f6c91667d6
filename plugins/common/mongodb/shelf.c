/* What the two backends in MongoDB share. */
#include "shelf.h"

#include <sys/param.h>

#define REGISTER "shore.backends"

enum {
    FORMAT = 1
};

void shelf_close(void *instance)
{
    database_close(&((struct shelf *)instance)->database);
    free(instance);
}

shore_status shelf_open(const shore_host *host, json_t *config, void **instance)
{
    shore_status status = shore_check_keys(host, config, (const char *[]){"plugin", "name", "url", NULL});
    if (status != SHORE_OK)
        return status;

    struct shelf *shelf = calloc(1, sizeof *shelf);
    if (!shelf)
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    status = database_open(&shelf->database, host, config);
    if (status == SHORE_OK)
        *instance = shelf;
    else
        shelf_close(shelf);
    return status;
}

static shore_status read_format(void *format, const bson_t *entry)
{
    *(int64_t *)format = document_integer(entry, "format");
    return SHORE_OK;
}

shore_status shelf_attach(void *instance, const char *identity, bool create)
{
    struct shelf *shelf = instance;
    const shore_host *host = shelf->database.host;
    int64_t format = 0;

    snprintf(shelf->name, sizeof shelf->name, "shore.%s", identity);
    AUTO_BSON filter = BCON_NEW("_id", shelf->name);
    shore_status status = database_find(&shelf->database, REGISTER, filter, NULL, read_format, &format);
    if (status == SHORE_OK && format > FORMAT)
        return host->fail(SHORE_TOO_NEW, "%s has format %lld, but this SHORE reads up to format %d; upgrade SHORE",
                          shelf->name, (long long)format, FORMAT);
    if (status != SHORE_OK || format > 0)
        return status;
    if (!create)
        return host->fail(SHORE_NOT_FOUND,
                          "the store has cells in %s, which " REGISTER " in %s does not list; is that "
                          "the right server and database?",
                          shelf->name, shelf->database.where);

    AUTO_BSON entry = BCON_NEW("_id", shelf->name, "format", BCON_INT32(FORMAT));
    return database_insert(&shelf->database, REGISTER, (const bson_t *[]){entry}, 1);
}

shore_status shelf_examine(void *instance, char *detail, size_t size)
{
    struct shelf *shelf = instance;
    AUTO_BSON nothing = BCON_NEW("_id", BCON_NULL);

    snprintf(detail, size, "%s, collection %s", shelf->database.where, shelf->name);
    return database_find(&shelf->database, shelf->name, nothing, NULL, NULL, NULL);
}

struct listing {
    const char *field;
    shore_file_visitor *visit;
    void *context;
    shore_file_name last;
};

static shore_status visit_document(void *context, const bson_t *document)
{
    struct listing *listing = context;
    const char *name = document_text(document, listing->field);

    if (!name || strcmp(name, listing->last.text) == 0)
        return SHORE_OK;
    snprintf(listing->last.text, sizeof listing->last.text, "%s", name);
    return shore_visit_name(name, "", listing->visit, listing->context);
}

/* A range of the field, and no other in the result, lets the server answer from its index. */
shore_status shelf_list(struct shelf *shelf, const char *collection, const char *field, shore_file_visitor *visit,
                        void *context)
{
    AUTO_BSON named = BCON_NEW(field, "{", "$gt", "", "}");
    AUTO_BSON options = strcmp(field, "_id") == 0
                            ? BCON_NEW("projection", "{", "_id", BCON_BOOL(true), "}")
                            : BCON_NEW("projection", "{", field, BCON_BOOL(true), "_id", BCON_BOOL(false), "}");

    BCON_APPEND(options, "sort", "{", field, BCON_INT32(1), "}");
    return database_find(&shelf->database, collection, named, options, visit_document,
                         &(struct listing){field, visit, context});
}

struct filling filling_begin(const shore_locator *locator, uint64_t offset, void *buffer, size_t size,
                             uint64_t chunk_size)
{
    uint64_t skip = offset % chunk_size;

    return (struct filling){shore_name_file(locator),
                            (int32_t)(offset / chunk_size),
                            (int32_t)howmany(skip + size, chunk_size),
                            buffer,
                            size,
                            skip};
}

void filling_add(struct filling *filling, const uint8_t *chunk, uint32_t size)
{
    size_t length = MIN(filling->left, size - MIN(filling->skip, size));

    if (length > 0)
        memcpy(filling->buffer, chunk + filling->skip, length);
    filling->buffer += length;
    filling->left -= length;
    filling->skip = 0;
}

shore_status shelf_fill(struct shelf *shelf, const char *collection, const bson_t *filter, const bson_t *options,
                        document_visitor *add, struct filling *filling)
{
    shore_status status = database_find(&shelf->database, collection, filter, options, add, filling);

    if (status != SHORE_OK || filling->left == 0)
        return status;
    return shelf->database.host->fail(SHORE_DAMAGED, "%s is gone from %s in %s, or cut short", filling->file.text,
                                      shelf->name, shelf->database.where);
}
