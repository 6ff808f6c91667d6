/* Fills a get's result with elements of a fixed size, on all threads of the pool. */
#include <sys/param.h>

#include "../arena.h"
#include "../pool.h"
#include "paint.h"
#include "walk.h"

/* How much of an extent one thread takes at a time. */
#define STROKE_SIZE SHORE_KIB(512)

/* Some of a piece's elements, counted along its walk. */
struct stroke {
    const shore_piece *piece;
    uint64_t first;
    uint64_t end;
};

struct canvas {
    struct painting *painting;
    size_t element_size;
    struct stroke *strokes;
    size_t count;
    uint64_t size; /* about what the strokes will read */
};

static void fill_gaps(const struct canvas *canvas)
{
    const struct painting *painting = canvas->painting;
    uint64_t row_size = painting->per_row * canvas->element_size;

    for (size_t i = 0; i < painting->plan.gap_count; i++) {
        shore_run gap = painting->plan.gaps[i];
        char *start = (char *)painting->cells->data + (gap.row - painting->run.row) * row_size;
        uint64_t size = gap.rows * row_size;

        memcpy(start, painting->fill->data, canvas->element_size);
        for (uint64_t done = canvas->element_size; done < size; done *= 2)
            memcpy(start + done, start, MIN(done, size - done));
    }
}

static shore_status copy_stretches(const struct canvas *canvas, const struct stroke *stroke, struct reader *reader)
{
    const struct painting *painting = canvas->painting;
    char *data = painting->cells->data;
    size_t size = canvas->element_size;
    struct walk walk;

    walk_begin(&walk, stroke->piece, painting->run, painting->box);
    if (walk.stretch * size < reader->extent->block_size && walk.widest_gap * size < reader->extent->block_size)
        reader->horizon = walk.source_end * size;
    walk_skip(&walk, stroke->first / walk.stretch);

    uint64_t within = stroke->first % walk.stretch;
    for (uint64_t left = stroke->end - stroke->first; left > 0; within = 0, walk_next(&walk)) {
        uint64_t length = MIN(walk.stretch - within, left);
        shore_status status =
            reader_copy(reader, (walk.source + within) * size, data + (walk.target + within) * size, length * size);
        if (status != SHORE_OK)
            return status;
        left -= length;
    }
    return SHORE_OK;
}

static shore_status paint_stroke(void *context, size_t index)
{
    struct canvas *canvas = context;
    const struct stroke *stroke = &canvas->strokes[index];
    struct reader reader;

    shore_status status = reader_open(&reader, canvas->painting->store, stroke->piece->placement->extent);
    if (status == SHORE_OK)
        status = copy_stretches(canvas, stroke, &reader);
    return paint_end_piece(canvas->painting, stroke->piece, &reader, status);
}

static shore_status add_strokes(struct canvas *canvas, const shore_piece *piece)
{
    const struct painting *painting = canvas->painting;
    uint64_t block_size = piece->placement->extent->block_size;
    uint64_t length = STROKE_SIZE / canvas->element_size;
    struct walk walk;

    walk_begin(&walk, piece, painting->run, painting->box);
    canvas->size += (walk.source_end - walk.source) * canvas->element_size;

    /* The first is cut short, so that the others start at a block, and no block is read twice. */
    uint64_t end = length - walk.source * canvas->element_size % MIN(block_size, STROKE_SIZE) / canvas->element_size;
    for (uint64_t first = 0; first < walk.elements; first = end, end += length) {
        canvas->strokes = arena_grow(painting->arena, canvas->strokes, canvas->count, sizeof *canvas->strokes);
        if (!canvas->strokes)
            return SHORE_NO_MEMORY;
        canvas->strokes[canvas->count++] = (struct stroke){piece, first, MIN(end, walk.elements)};
    }
    return SHORE_OK;
}

/* No two of these pieces overlap. */
static shore_status paint_pieces(struct canvas canvas, const shore_piece *pieces, size_t count)
{
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < count; i++)
        status = add_strokes(&canvas, &pieces[i]);
    if (status == SHORE_OK && canvas.size >= 2 * STROKE_SIZE)
        return pool_run(canvas.painting->store->pool, canvas.count, paint_stroke, &canvas);

    for (size_t i = 0; status == SHORE_OK && i < canvas.count; i++)
        status = paint_stroke(&canvas, i);
    return status;
}

shore_status paint_fixed(struct painting *painting, size_t element_size)
{
    struct canvas canvas = {.painting = painting, .element_size = element_size};
    const shore_plan *plan = &painting->plan;
    shore_status status = SHORE_OK;

    fill_gaps(&canvas);
    if (!plan->layered)
        return paint_pieces(canvas, plan->pieces, plan->piece_count);

    for (size_t i = 0; status == SHORE_OK && i < plan->piece_count; i++)
        status = paint_pieces(canvas, &plan->pieces[i], 1);
    return status;
}
