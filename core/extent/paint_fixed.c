/* Fills a get's result with elements of a fixed size, on all threads of the pool. */
#include <sys/param.h>

#include "../arena.h"
#include "../pool.h"
#include "paint.h"
#include "walk.h"

/* How much of a local extent one thread takes at a time. */
#define STROKE_SIZE SHORE_KIB(512)

/* Tiles differ in their cost, so threads get several shares each. */
enum {
    SHARES_PER_THREAD = 4
};

/* Some of a piece's elements, counted along its walk. */
struct stroke {
    const shore_piece *piece;
    uint64_t first;
    uint64_t end;
};

/* Strokes that one thread paints with one reader, so that the scattered rows of a batch share their blocks. */
struct job {
    size_t first;
    size_t end;
    uint64_t size;
};

/* Pieces of one tiled extent, and a share of the tiles that they need. */
struct tile_job {
    const shore_piece *pieces;
    size_t count;
    size_t share;
    size_t shares;
};

struct canvas {
    struct painting *painting;
    shore_arena *arena;
    size_t element_size;
    struct stroke *strokes;
    size_t count;
    struct job *jobs;
    size_t job_count;
    struct tile_job *tile_jobs;
    size_t tile_job_count;
    uint64_t size; /* about what the strokes will read */
};

static void fill_gaps(const struct canvas *canvas, const shore_plan *plan)
{
    const struct painting *painting = canvas->painting;
    uint64_t row_size = painting->per_row * canvas->element_size;

    for (size_t i = 0; i < plan->gap_count; i++) {
        shore_run gap = paint_locate(painting, plan->gaps[i]);
        char *start = (char *)painting->cells->data + gap.row * row_size;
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

    walk_begin(&walk, stroke->piece, NULL, painting->region);
    bool dense =
        walk.stretch * size < reader->extent->block_size && walk.widest_gap * size < reader->extent->block_size;
    reader->horizon = dense ? walk.source_end * size : 0;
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

static shore_status paint_job(void *context, size_t index)
{
    struct canvas *canvas = context;
    const struct stroke *stroke = &canvas->strokes[canvas->jobs[index].first];
    const struct stroke *end = &canvas->strokes[canvas->jobs[index].end];
    struct reader reader;

    shore_status status = reader_open(&reader, canvas->painting->store, stroke->piece->placement->extent);
    for (const struct stroke *next = stroke; status == SHORE_OK && next < end; next++) {
        stroke = next;
        status = copy_stretches(canvas, stroke, &reader);
    }
    canvas->painting->bytes_read += reader.bytes_read;
    reader_close(&reader);
    return status == SHORE_OK ? SHORE_OK : paint_fail(stroke->piece, &reader, status);
}

static shore_status add_stroke(struct canvas *canvas, struct stroke stroke)
{
    uint64_t size = (stroke.end - stroke.first) * canvas->element_size;

    bool joins = canvas->count > 0 && canvas->jobs[canvas->job_count - 1].size + size <= STROKE_SIZE &&
                 canvas->strokes[canvas->count - 1].piece->placement->extent == stroke.piece->placement->extent;
    if (!joins) {
        canvas->jobs = arena_grow(canvas->arena, canvas->jobs, canvas->job_count, sizeof *canvas->jobs);
        if (!canvas->jobs)
            return SHORE_NO_MEMORY;
        canvas->jobs[canvas->job_count++] = (struct job){canvas->count};
    }

    canvas->strokes = arena_grow(canvas->arena, canvas->strokes, canvas->count, sizeof *canvas->strokes);
    if (!canvas->strokes)
        return SHORE_NO_MEMORY;
    canvas->strokes[canvas->count++] = stroke;
    canvas->jobs[canvas->job_count - 1].end = canvas->count;
    canvas->jobs[canvas->job_count - 1].size += size;
    return SHORE_OK;
}

static shore_status add_strokes(struct canvas *canvas, const shore_piece *piece)
{
    const struct painting *painting = canvas->painting;
    uint64_t block_size = piece->placement->extent->block_size;
    struct walk walk;

    /* If the backend is away, it is the reader that says so, with the rows. */
    const struct backend *backend = backends_named(&painting->store->backends, piece->placement->extent->backend);
    bool known = backend && (backend->state == BACKEND_OPEN || backend->state == BACKEND_READY);
    uint64_t length = (known ? reader_chunk_size(backend) : STROKE_SIZE) / canvas->element_size;

    walk_begin(&walk, piece, NULL, painting->region);
    canvas->size += (walk.source_end - walk.source) * canvas->element_size;

    /* The first is cut short, so that the others start at a block, and no block is read twice. */
    uint64_t end = length - walk.source * canvas->element_size % MIN(block_size, STROKE_SIZE) / canvas->element_size;
    for (uint64_t first = 0; first < walk.elements; first = end, end += length) {
        shore_status status = add_stroke(canvas, (struct stroke){piece, first, MIN(end, walk.elements)});
        if (status != SHORE_OK)
            return status;
    }
    return SHORE_OK;
}

static shore_status paint_tile_job(void *context, size_t index)
{
    const struct canvas *canvas = context;
    const struct tile_job *job = &canvas->tile_jobs[index];

    return paint_tiles(canvas->painting, job->pieces, job->count, job->share, job->shares);
}

static shore_status add_tile_jobs(struct canvas *canvas, const shore_piece *pieces, size_t count, size_t among)
{
    const shore_extent *extent = pieces->placement->extent;
    size_t width = pool_width(canvas->painting->store->crew);
    uint64_t size = 0;

    for (size_t i = 0; i < count; i++)
        size += pieces[i].run.rows * (extent->raw_size / extent->rows);

    size_t shares = width > 1 ? MIN(howmany(SHARES_PER_THREAD * width, among), howmany(size, STROKE_SIZE)) : 1;
    for (size_t share = 0; share < shares; share++) {
        canvas->tile_jobs =
            arena_grow(canvas->arena, canvas->tile_jobs, canvas->tile_job_count, sizeof *canvas->tile_jobs);
        if (!canvas->tile_jobs)
            return SHORE_NO_MEMORY;
        canvas->tile_jobs[canvas->tile_job_count++] = (struct tile_job){pieces, count, share, shares};
    }
    return SHORE_OK;
}

/* No two of these pieces overlap, unless `in_order`. Then they are of one extent. */
static shore_status paint_pieces(struct canvas canvas, const shore_piece *pieces, size_t count, bool in_order)
{
    shore_status status = SHORE_OK;

    for (size_t i = 0, taken; status == SHORE_OK && i < count; i += taken) {
        bool tiled = pieces[i].placement->extent->tiling.size > 0;

        taken = tiled ? paint_count_siblings(&pieces[i], count - i) : 1;
        status =
            tiled ? add_tile_jobs(&canvas, &pieces[i], taken, MAX(count / taken, 1)) : add_strokes(&canvas, &pieces[i]);
    }
    if (status == SHORE_OK)
        status = pool_run(canvas.painting->store->crew, canvas.tile_job_count, paint_tile_job, &canvas);
    if (status == SHORE_OK && !in_order && canvas.size >= 2 * STROKE_SIZE)
        return pool_run(canvas.painting->store->pool, canvas.job_count, paint_job, &canvas);

    for (size_t i = 0; status == SHORE_OK && i < canvas.job_count; i++)
        status = paint_job(&canvas, i);
    return status;
}

/* How many pieces, from the first, can share a reader: those of one extent, if they are too small for threads. */
static size_t count_companions(const shore_piece *pieces, size_t count)
{
    const shore_extent *extent = pieces[0].placement->extent;
    size_t found = 0;

    if (extent->tiling.size > 0)
        return paint_count_siblings(pieces, count);
    while (found < count && pieces[found].placement->extent == extent &&
           pieces[found].run.rows * (extent->raw_size / extent->rows) < STROKE_SIZE)
        found++;
    return MAX(found, 1);
}

static shore_status paint_plan(struct painting *painting, shore_arena *arena, const shore_plan *plan, void *context)
{
    struct canvas canvas = {painting, arena, *(const size_t *)context};
    shore_status status = SHORE_OK;

    fill_gaps(&canvas, plan);
    if (!plan->layered)
        return paint_pieces(canvas, plan->pieces, plan->piece_count, false);

    for (size_t i = 0, count; status == SHORE_OK && i < plan->piece_count; i += count) {
        count = count_companions(&plan->pieces[i], plan->piece_count - i);
        status = paint_pieces(canvas, &plan->pieces[i], count, count > 1);
    }
    return status;
}

shore_status paint_fixed(struct painting *painting, size_t element_size)
{
    return paint_each_plan(painting, paint_plan, &element_size);
}
