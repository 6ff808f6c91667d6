/* Reads the fields of a BSON document. */
#include "document.h"

static bool find_field(const bson_t *document, const char *path, bson_iter_t *field)
{
    bson_iter_t top;

    return bson_iter_init(&top, document) && bson_iter_find_descendant(&top, path, field);
}

int64_t document_integer(const bson_t *document, const char *path)
{
    bson_iter_t field;

    return find_field(document, path, &field) ? bson_iter_as_int64(&field) : 0;
}

const char *document_text(const bson_t *document, const char *path)
{
    bson_iter_t field;

    return find_field(document, path, &field) ? bson_iter_utf8(&field, NULL) : NULL;
}

const uint8_t *document_bytes(const bson_t *document, const char *path, uint32_t *size)
{
    const uint8_t *bytes = NULL;
    bson_iter_t field;

    *size = 0;
    if (find_field(document, path, &field))
        bson_iter_binary(&field, NULL, size, &bytes);
    return bytes;
}

bool document_part(const bson_t *document, const char *path, bson_t *part)
{
    const uint8_t *bytes = NULL;
    uint32_t size = 0;
    bson_iter_t field;

    if (find_field(document, path, &field))
        bson_iter_document(&field, &size, &bytes);
    return bytes && bson_init_static(part, bytes, size);
}
