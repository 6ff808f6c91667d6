/* Fills a get's result with strings or bytes, in two passes over the plan: first their lengths, then their content.
 *
 * The second pass copies an element only if it has the length that the first pass left in its place. A hidden one of
 * that length is painted over later, and no other would fit.
 */
#include "../cells.h"
#include "decoder.h"
#include "paint.h"
#include "walk.h"

enum pass {
    LENGTHS,
    CONTENT
};

/* Returns where the element's content goes, or NULL if it has nowhere to go in this pass. */
static char *place(const struct painting *painting, enum pass pass, uint64_t element, uint64_t length)
{
    uint64_t *offsets = painting->cells->offsets;

    if (pass == LENGTHS)
        offsets[element + 1] = length;
    else if (length > 0 && offsets[element + 1] - offsets[element] == length)
        return (char *)painting->cells->data + offsets[element];
    return NULL;
}

static void fill_gaps(const struct painting *painting, const shore_plan *plan, enum pass pass)
{
    for (size_t i = 0; i < plan->gap_count; i++) {
        shore_run gap = paint_locate(painting, plan->gaps[i]);
        uint64_t first = gap.row * painting->per_row;
        uint64_t end = first + gap.rows * painting->per_row;

        for (uint64_t element = first; element < end; element++) {
            char *target = place(painting, pass, element, painting->fill->size);
            if (target)
                memcpy(target, painting->fill->data, painting->fill->size);
        }
    }
}

static shore_status copy_elements(struct painting *painting, enum pass pass, const shore_piece *piece,
                                  struct decoder *offsets, struct decoder *content)
{
    const shore_extent *extent = offsets->reader.extent;
    uint64_t header = (extent->rows * shore_box_elements(extent->box, extent->ndim) + 1) * sizeof(uint64_t);
    shore_status status = SHORE_OK;
    struct walk walk;

    walk_begin(&walk, piece, NULL, painting->region);
    offsets->reader.horizon = (walk.source_end + 1) * sizeof(uint64_t);
    for (uint64_t done = 0; done < walk.elements; done += walk.stretch, walk_next(&walk)) {
        for (uint64_t i = 0; status == SHORE_OK && i < walk.stretch; i++) {
            uint64_t bounds[2];
            status = decoder_copy(offsets, (walk.source + i) * sizeof(uint64_t), bounds, sizeof bounds);

            char *target = status == SHORE_OK ? place(painting, pass, walk.target + i, bounds[1] - bounds[0]) : NULL;
            if (target)
                status = decoder_copy(content, header + bounds[0], target, bounds[1] - bounds[0]);
        }
        if (status != SHORE_OK)
            return status;
    }
    return SHORE_OK;
}

/* The pieces are of one extent, and share their readers, so that the scattered rows of a batch share their blocks. */
static shore_status paint_pieces(struct painting *painting, enum pass pass, const shore_piece *pieces, size_t count)
{
    const shore_piece *piece = pieces;
    struct decoder offsets;

    shore_status status = decoder_open(&offsets, painting->store, piece->placement->extent, SHORE_UINT8);
    struct decoder content = offsets;
    for (size_t i = 0; status == SHORE_OK && i < count; i++) {
        piece = &pieces[i];
        status = copy_elements(painting, pass, piece, &offsets, &content);
    }

    painting->bytes_read += decoder_close(&content) + decoder_close(&offsets);
    return status == SHORE_OK ? SHORE_OK : paint_fail(piece, &offsets.reader, status);
}

static shore_status run_pass(struct painting *painting, shore_arena *arena, const shore_plan *plan, void *context)
{
    enum pass pass = *(const enum pass *)context;
    const shore_piece *pieces = plan->pieces;
    shore_status status = SHORE_OK;

    (void)arena;
    fill_gaps(painting, plan, pass);
    for (size_t first = 0, count; status == SHORE_OK && first < plan->piece_count; first += count) {
        count = paint_count_siblings(&pieces[first], plan->piece_count - first);
        status = paint_pieces(painting, pass, &pieces[first], count);
    }
    return status;
}

shore_status paint_variable(struct painting *painting)
{
    uint64_t elements = painting->region[0].count * painting->per_row;
    uint64_t *offsets = painting->cells->offsets = cells_allocate((elements + 1) * sizeof *offsets);
    if (!offsets)
        return SHORE_NO_MEMORY;

    shore_status status = paint_each_plan(painting, run_pass, &(enum pass){LENGTHS});
    if (status != SHORE_OK)
        return status;

    offsets[0] = 0;
    for (uint64_t i = 0; i < elements; i++)
        offsets[i + 1] += offsets[i];
    status = cells_reserve(painting->cells, offsets[elements]);
    return status == SHORE_OK ? paint_each_plan(painting, run_pass, &(enum pass){CONTENT}) : status;
}
