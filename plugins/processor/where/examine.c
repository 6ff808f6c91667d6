/* Finds the chosen rows of a window: reads and evaluates those that sifting leaves open. */
#include <sys/param.h>

#include "search.h"

/* Rows that are read at once. They stay in a core's own cache until they are evaluated. */
#define LEAST_BLOCK_ROWS (UINT64_C(1) << 15)

/* Truths are looked at so many at once, since most are false where speed is at stake. */
enum {
    GLANCE = 16
};

struct examiner {
    struct search *search;
    shore_run window;
    uint64_t block_rows;
    shore_arena *arena;
    shore_cells *inputs;
    struct evaluator evaluator;
    roaring_bitmap_t *hits;
};

SHORE_VECTORIZED static size_t list_true(const number *truths, size_t count, uint32_t first, uint32_t *rows)
{
    size_t found = 0;

    for (size_t start = 0; start < count; start += GLANCE) {
        size_t end = MIN(start + GLANCE, count);
        int64_t any = end - start < GLANCE;

        if (!any) {
            for (size_t i = 0; i < GLANCE; i++)
                any |= truths[start + i].whole;
        }
        for (size_t i = start; any && i < end; i++) {
            rows[found] = first + (uint32_t)i;
            found += (size_t)truths[i].whole;
        }
    }
    return found;
}

static void free_texts(const struct examiner *examiner)
{
    for (size_t i = 0; i < examiner->search->expression.operand_count; i++) {
        shore_cells *cells = &examiner->inputs[i];

        if (cells->offsets) {
            free(cells->data);
            free(cells->offsets);
            *cells = (shore_cells){0};
        }
    }
}

static shore_status read_input(const struct examiner *examiner, size_t operand, shore_run rows)
{
    const struct search *search = examiner->search;
    const shore_host *host = search->task->host;
    const shore_source *source = search->holdings[operand].source;
    size_t size = shore_datatype_size(source->layout.datatype);
    shore_cells *cells = &examiner->inputs[operand];
    shore_range region[SHORE_COLUMN_AXES];

    void *room = cells->data || size == 0 ? cells->data : host->allocate(examiner->arena, examiner->block_rows * size);
    if (size > 0 && !room)
        return SHORE_NO_MEMORY;

    shore_whole_region(source, region);
    region[0] = (shore_range){examiner->window.row + rows.row - search->run.row, rows.rows, 1};
    *cells = shore_cells_of(source, region, room);
    shore_status status = source->read(source, region, cells);
    if (status == SHORE_OK)
        return SHORE_OK;
    return host->fail(status, "in the column \"%s\", %s", search->expression.operands[operand].name, host->error());
}

/* As long as the screen passes over nothing, ever more rows are evaluated at once. */
static void evaluate_block(struct examiner *examiner, shore_run rows)
{
    uint32_t found[VECTOR + 1];

    for (size_t done = 0, count = VECTOR;; done += count) {
        size_t next = screen_skip(&examiner->search->screen, examiner->inputs, done, rows.rows);

        count = MIN(next > done ? SCREEN_GROUP : MIN(2 * count, VECTOR), rows.rows - next);
        done = next;
        if (count == 0)
            return;

        const number *truths = evaluate(&examiner->evaluator, examiner->inputs, done, count);
        roaring_bitmap_add_many(examiner->hits, list_true(truths, count, (uint32_t)(rows.row + done), found), found);
    }
}

static shore_status examine_block(struct examiner *examiner, shore_run rows)
{
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < examiner->search->expression.operand_count; i++)
        status = read_input(examiner, i, rows);
    if (status == SHORE_OK)
        evaluate_block(examiner, rows);
    free_texts(examiner);
    return status;
}

/* Each block goes from an open row to the last one before the next multiple of the block's size. */
static shore_status examine_open(struct examiner *examiner, const roaring_bitmap_t *open)
{
    shore_status status = SHORE_OK;
    uint32_t first;

    for (uint32_t done = 0; status == SHORE_OK && roaring_bitmap_select(open, done, &first);) {
        uint32_t last = first;

        done = (uint32_t)roaring_bitmap_rank(open, (uint32_t)(roundup(first + 1, examiner->block_rows) - 1));
        roaring_bitmap_select(open, done - 1, &last);
        status = examine_block(examiner, (shore_run){first, last - first + 1});
    }
    return status;
}

/* A block has whole tiles, so that none is decoded twice. */
static uint64_t choose_block_rows(const struct search *search, shore_run window)
{
    uint64_t rows = LEAST_BLOCK_ROWS;

    for (size_t i = 0; i < search->expression.operand_count; i++)
        rows = MAX(rows, search->holdings[i].source->grain[0]);
    return MIN(rows, window.rows);
}

static shore_status add_hits(struct search *search, shore_run window, const roaring_bitmap_t *open,
                             roaring_bitmap_t *chosen)
{
    SHORE_SCRATCH(scratch, search->task);
    AUTO_BITMAP *hits = roaring_bitmap_create();
    struct examiner examiner = {search, window, choose_block_rows(search, window), &scratch.arena, .hits = hits};

    examiner.inputs =
        scratch.host->allocate(&scratch.arena, search->expression.operand_count * sizeof *examiner.inputs);
    bool ready = evaluator_begin(&examiner.evaluator, &search->expression) && examiner.inputs && hits;
    shore_status status = ready ? examine_open(&examiner, open) : shore_out_of_memory(search->task);
    evaluator_end(&examiner.evaluator);
    if (status != SHORE_OK)
        return status;

    roaring_bitmap_and_inplace(hits, open);
    roaring_bitmap_or_inplace(chosen, hits);
    return SHORE_OK;
}

/* The rows in which every operand is written. NULL if memory ran out. */
static roaring_bitmap_t *find_written(const struct search *search, shore_run window)
{
    roaring_bitmap_t *written = roaring_bitmap_from_range(0, window.rows, 1);

    for (size_t i = 0; written && i < search->expression.operand_count; i++) {
        uint64_t end = 0;

        for (struct span span = {0}; spans_next(&search->holdings[i], window, &span);) {
            roaring_bitmap_remove_range(written, end, span.run.row - window.row);
            end = span.run.row + span.run.rows - window.row;
        }
        roaring_bitmap_remove_range(written, end, window.rows);
    }
    return written;
}

shore_status examine_window(void *search, size_t index)
{
    struct search *own = search;
    struct window *window = &own->windows[index];
    AUTO_BITMAP *written = find_written(own, window->run);
    AUTO_VERDICT verdict = {0};

    shore_status status =
        written ? sift(own, window->run, own->expression.root, written, &verdict) : shore_out_of_memory(own->task);
    if (status != SHORE_OK)
        return status;

    roaring_bitmap_and_inplace(verdict.sure, written);
    roaring_bitmap_and_inplace(verdict.possible, written);
    roaring_bitmap_andnot_inplace(verdict.possible, verdict.sure);
    if (!roaring_bitmap_is_empty(verdict.possible))
        status = add_hits(own, window->run, verdict.possible, verdict.sure);

    roaring_bitmap_run_optimize(verdict.sure);
    window->chosen = verdict.sure;
    verdict.sure = NULL;
    return status;
}
