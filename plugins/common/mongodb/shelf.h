/* What the two backends in MongoDB share: a collection of the store's own, with cells in chunks of one size. */
#ifndef SHORE_COMMON_SHELF_H
#define SHORE_COMMON_SHELF_H

#include <shore/backend.h>

#include "database.h"

struct shelf {
    struct database database;
    char name[32]; /* of the collection or bucket, once attached */
};

/* Callbacks. Attaching finds the name in the collection `shore.backends`. */
shore_status shelf_open(const shore_host *host, json_t *config, void **instance);
void shelf_close(void *instance);
shore_status shelf_attach(void *instance, const char *identity, bool create);
shore_status shelf_examine(void *instance, char *detail, size_t size);

/* Visits the files that a field of a collection's documents names, each once. */
shore_status shelf_list(struct shelf *shelf, const char *collection, const char *field, shore_file_visitor *visit,
                        void *context);

/* A read that is filled from chunks, in order. */
struct filling {
    shore_file_name file;
    int32_t first_chunk;
    int32_t chunk_count;
    char *buffer;
    size_t left;
    uint64_t skip; /* in the next chunk */
};

struct filling filling_begin(const shore_locator *locator, uint64_t offset, void *buffer, size_t size,
                             uint64_t chunk_size);
void filling_add(struct filling *filling, const uint8_t *chunk, uint32_t size);

/* Has `add` give the filling the chunks of each document that is found. SHORE_DAMAGED unless it is then full. */
shore_status shelf_fill(struct shelf *shelf, const char *collection, const bson_t *filter, const bson_t *options,
                        document_visitor *add, struct filling *filling);

#endif
