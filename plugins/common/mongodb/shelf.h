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
    char *buffer;
    size_t left;
    uint64_t skip; /* in the next chunk */
};

void filling_add(struct filling *filling, const uint8_t *chunk, uint32_t size);

/* SHORE_DAMAGED unless it is full. */
shore_status filling_end(const struct filling *filling, const struct shelf *shelf, const shore_locator *locator);

#endif
