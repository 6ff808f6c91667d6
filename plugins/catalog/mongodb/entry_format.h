/* How the bytes of an entry lie in a document, whether in the chain or in `state`. */
#ifndef SHORE_MONGODB_ENTRY_FORMAT_H
#define SHORE_MONGODB_ENTRY_FORMAT_H

#include <xxhash.h>

#include "entries.h"

#define CHAIN_COLLECTION "shore.journal"

enum {
    MOST_RECENT = 32,
    EPOCH_SHIFT = 36
};

enum part_kind {
    PART_OF_IMAGE = 1,
    PART_OF_CHANGE, /* which goes on in the next document */
    END_OF_CHANGE,
};

static inline int64_t part_checksum(enum part_kind kind, const void *data, size_t size)
{
    return (int64_t)XXH3_64bits_withSeed(data, size, kind);
}

typedef struct {
    char text[32];
} recent_key;

static inline recent_key name_recent(int64_t index)
{
    recent_key key;

    snprintf(key.text, sizeof key.text, "recent.c%lld", (long long)index);
    return key;
}

/* Visits the first `count` changes in `state`. */
static inline shore_status each_recent(const shore_host *host, const bson_t *state, int64_t count,
                                       document_visitor *visit, void *context)
{
    shore_status status = SHORE_OK;

    for (int64_t i = 0; status == SHORE_OK && i < count; i++) {
        bson_t part;

        if (!document_part(state, name_recent(i).text, &part))
            return host->fail(SHORE_DAMAGED, "a recent change is missing from the catalogue in MongoDB");
        status = visit(context, &part);
    }
    return status;
}

#endif
