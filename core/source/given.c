/* The cells of a put as a source. A client is asked for just the stretches that a region has. */
#include "given.h"

#include <sys/param.h>

#include "../arena.h"
#include "../extent/split.h"
#include "../extent/walk.h"

struct given {
    shore_source source; /* first */
    const shore_cells *cells;
    shore_stream *stream;
};

/* A way through the stretches of a walk, in pieces. */
struct cursor {
    struct walk walk;
    uint64_t within; /* bytes of the present stretch */
    uint64_t done;   /* and of all */
};

static size_t piece_at(const struct given *given, const struct cursor *cursor)
{
    return MIN(cursor->walk.stretch * given->source.element_size - cursor->within, given->stream->piece_size);
}

static void pass_piece(const struct given *given, struct cursor *cursor)
{
    size_t size = piece_at(given, cursor);

    cursor->done += size;
    cursor->within += size;
    if (cursor->within == cursor->walk.stretch * given->source.element_size) {
        cursor->within = 0;
        walk_next(&cursor->walk);
    }
}

static shore_status fetch_stretches(const struct given *given, const struct walk *walk, shore_cells *cells)
{
    shore_stream *stream = given->stream;
    struct cursor asked = {*walk};
    struct cursor taken = {*walk};
    shore_status status = SHORE_OK;

    for (unsigned pending = 0; status == SHORE_OK && taken.done < cells->size;) {
        const void *data = NULL;

        if (asked.done < cells->size && pending < stream->depth) {
            status = stream->ask(stream, asked.walk.source * given->source.element_size + asked.within,
                                 piece_at(given, &asked));
            pass_piece(given, &asked);
            pending++;
        } else if ((status = stream->take(stream, &data)) == SHORE_OK) {
            memcpy((char *)cells->data + taken.done, data, piece_at(given, &taken));
            status = stream->release(stream);
            pass_piece(given, &taken);
            pending--;
        }
    }
    return status;
}

/* Cells that fit one piece have come with the task. */
static shore_status fetch_whole(const struct given *given, struct walk *walk, shore_cells *cells)
{
    shore_stream *stream = given->stream;
    const void *data = NULL;

    shore_status status = stream->ask(stream, 0, given->cells->size);
    if (status == SHORE_OK)
        status = stream->take(stream, &data);
    if (status != SHORE_OK)
        return status;
    walk_copy(walk, given->source.element_size, data, cells->data);
    return stream->release(stream);
}

static shore_status read_given(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    const struct given *given = (const struct given *)source;
    shore_range whole[SHORE_COLUMN_AXES];
    struct walk walk;

    shore_whole_region(source, whole);
    walk_between(&walk, 1 + source->layout.ndim, region, whole, region);
    if (!given->stream) {
        walk_copy(&walk, source->element_size, given->cells->data, cells->data);
        return SHORE_OK;
    }
    return given->cells->size <= given->stream->piece_size ? fetch_whole(given, &walk, cells)
                                                           : fetch_stretches(given, &walk, cells);
}

shore_status given_open(shore_arena *arena, const shore_cells *cells, uint64_t rows, shore_stream *stream,
                        const shore_source **source)
{
    struct given *given = arena_allocate(arena, sizeof *given);

    if (!given)
        return SHORE_NO_MEMORY;
    *given = (struct given){.cells = cells, .stream = stream};
    given->source = (shore_source){
        .read = read_given,
        .layout = shore_layout_of(cells),
        .rows = rows,
        .element_size = shore_datatype_size(cells->datatype),
        .pointwise = true,
        .serial = stream != NULL,
        .parallel = stream != NULL,
    };
    *source = &given->source;

    /* For the cells of an extent, and its stored form. */
    return stream ? stream->allow(stream, 2 * MIN(cells->size, LARGEST_EXTENT)) : SHORE_OK;
}
