/* Reads the fields of a BSON document. */
#ifndef SHORE_COMMON_DOCUMENT_H
#define SHORE_COMMON_DOCUMENT_H

#include <bson/bson.h>

/* Declares a document on the heap that is destroyed when it goes out of scope. */
#define AUTO_BSON __attribute__((cleanup(document_drop))) bson_t *

static inline void document_drop(bson_t **document)
{
    bson_destroy(*document);
}

/* A field's value; 0 or NULL if it is missing or of another type. `path` may have dots. */
int64_t document_integer(const bson_t *document, const char *path);
const char *document_text(const bson_t *document, const char *path);
const uint8_t *document_bytes(const bson_t *document, const char *path, uint32_t *size);

/* Makes `part` show a document within another. False if there is none. */
bool document_part(const bson_t *document, const char *path, bson_t *part);

#endif
