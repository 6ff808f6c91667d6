/* A table of streams. */
#include "streams.h"

#include <xxhash.h>

#include "core/cells.h"

static struct stream **bucket_of(struct streams *streams, const shore_ref *at)
{
    uint64_t hash = XXH3_64bits_withSeed(at->column, strlen(at->column), XXH3_64bits(at->doid, strlen(at->doid)));

    return &streams->buckets[hash % STREAM_BUCKETS];
}

struct stream *streams_search(struct streams *streams, const shore_ref *at)
{
    struct stream *stream = *bucket_of(streams, at);

    while (stream && !stream_is(stream, at))
        stream = stream->next_in_bucket;
    return streams->last = stream;
}

static void destroy(struct stream *stream)
{
    json_decref(stream->dictionary);
    free(stream->options);
    free(stream->column);
    free(stream->doid);
    free(stream);
}

struct stream *streams_add(struct streams *streams, const shore_ref *at, size_t size)
{
    struct stream **bucket = bucket_of(streams, at);

    struct stream *stream = calloc(1, size);
    if (!stream)
        return NULL;
    *stream = (struct stream){*bucket, strdup(at->doid), strdup(at->column)};
    if (!stream->doid || !stream->column) {
        destroy(stream);
        return NULL;
    }
    streams->count++;
    return *bucket = stream;
}

void streams_visit(struct streams *streams, bool (*visit)(struct stream *stream, void *context), void *context)
{
    streams->last = NULL;
    for (size_t i = 0; streams->count > 0 && i < STREAM_BUCKETS; i++) {
        for (struct stream **link = &streams->buckets[i]; *link;) {
            struct stream *stream = *link;
            if (!visit(stream, context)) {
                link = &stream->next_in_bucket;
                continue;
            }
            *link = stream->next_in_bucket;
            streams->count--;
            destroy(stream);
        }
    }
}

bool stream_adopt(struct stream *stream, const char *options, json_t *dictionary, const shore_cells *cells)
{
    json_decref(stream->dictionary);
    free(stream->options);
    stream->options = options ? strdup(options) : NULL;
    stream->dictionary = options && !stream->options ? NULL : json_incref(dictionary);
    stream->layout = shore_layout_of(cells);
    stream->per_row = cells_per_row(cells);
    stream->row_size = stream->per_row * shore_datatype_size(cells->datatype);
    return stream->dictionary != NULL;
}
