/* Decides what it can of an expression from statistics and indices, in a logic of three values. */
#include <math.h>

#include "../common/summary.h"
#include "judge.h"
#include "lookup.h"

/* A row of an index takes several times as long as a cell that is read and compared. */
enum {
    INDEX_HANDICAP = 4
};

void verdict_clear(struct verdict *verdict)
{
    bitmap_free(&verdict->sure);
    bitmap_free(&verdict->possible);
}

/* What is missing in a block is NaN, or one of the marks. */
static enum judgement judge_block(const struct node *node, const struct summary *summary, size_t index)
{
    const struct characteristics *block = &summary->blocks[index];
    const number nan = {.real = NAN};
    unsigned judgement = summary_present(summary, index) > 0 ? judge(node, block->low, block->high) : 0;

    if (block->missing > 0 && subject_of(node)->kind == KIND_REAL)
        judgement |= judge(node, nan, nan);
    for (size_t i = 0; block->missing > 0 && i < summary->mark_count; i++) {
        /* A mark of 0 stands for both zeros, which no test tells apart. */
        judgement |= judge(node, summary->marks[i], summary->marks[i]);
    }
    return (enum judgement)judgement;
}

static void add_run(struct verdict *verdict, enum judgement judgement, uint64_t first, uint64_t end)
{
    if (judgement != ALL_FAIL)
        roaring_bitmap_add_range(verdict->possible, first, end);
    if (judgement == ALL_PASS)
        roaring_bitmap_add_range(verdict->sure, first, end);
}

/* Adds a span's rows to the verdict unless that is NULL, and returns how many stay undecided. */
static uint64_t sift_blocks(const struct node *node, const struct span *span, uint32_t first, struct verdict *verdict)
{
    struct summary summary;
    bool summarized = summary_read(span->extent, &summary);
    uint64_t undecided = 0;

    for (uint64_t done = 0, rows; done < span->run.rows; done += rows) {
        enum judgement judgement = UNDECIDED;

        rows = span->run.rows - done;
        if (summarized) {
            size_t block = summary_block_at(&summary, span->skip + done);
            shore_run run = summary_rows(&summary, block);

            rows = MIN(rows, run.row + run.rows - span->skip - done);
            judgement = judge_block(node, &summary, block);
        }
        if (verdict)
            add_run(verdict, judgement, first + done, first + done + rows);
        undecided += judgement == UNDECIDED ? rows : 0;
    }
    return undecided;
}

static shore_status sift_span(struct search *search, const struct node *node, const struct span *span, uint32_t first,
                              uint64_t wanted, struct verdict *verdict)
{
    const struct operand *operand = &search->expression.operands[subject_of(node)->operand];
    uint64_t undecided = span->extent->index_size > 0 ? MIN(sift_blocks(node, span, first, NULL), wanted) : 0;
    uint64_t budget = undecided * sizeof(number) / INDEX_HANDICAP;
    bool done = false;

    shore_status status =
        budget >= sizeof(struct directory) ? lookup(search, node, span, first, budget, verdict, &done) : SHORE_OK;
    if (status != SHORE_OK)
        return search->task->host->fail(status, "in the index of \"%s\", %s unreadable: %s", operand->name,
                                        shore_name_rows(span->run).text, search->task->host->error());
    if (!done)
        sift_blocks(node, span, first, verdict);
    return SHORE_OK;
}

static shore_status sift_test(struct search *search, shore_run window, const struct node *node,
                              const roaring_bitmap_t *among, struct verdict *verdict)
{
    const struct holding *holding = &search->holdings[subject_of(node)->operand];
    shore_status status = SHORE_OK;

    for (struct span span = {0}; status == SHORE_OK && spans_next(holding, window, &span);) {
        uint32_t first = (uint32_t)(span.run.row - window.row);
        uint64_t rows = roaring_bitmap_range_cardinality(among, first, first + span.run.rows);

        /* Each row that is left may have a block read for it. */
        if (rows > 0)
            status = sift_span(search, node, &span, first, rows * VECTOR, verdict);
    }
    return status;
}

static shore_status sift_not(struct search *search, shore_run window, const struct node *node,
                             const roaring_bitmap_t *among, struct verdict *verdict)
{
    shore_status status = sift(search, window, node->arguments[0], among, verdict);

    if (status == SHORE_OK) {
        *verdict = (struct verdict){verdict->possible, verdict->sure};
        roaring_bitmap_flip_inplace(verdict->sure, 0, window.rows);
        roaring_bitmap_flip_inplace(verdict->possible, 0, window.rows);
    }
    return status;
}

/* The second argument is asked only about the rows that the first leaves open. */
static shore_status sift_pair(struct search *search, shore_run window, const struct node *node,
                              const roaring_bitmap_t *among, struct verdict *verdict)
{
    bool both = node->logic == LOGIC_AND;
    AUTO_VERDICT second = {0};

    shore_status status = sift(search, window, node->arguments[0], among, verdict);
    if (status != SHORE_OK)
        return status;

    AUTO_BITMAP *open =
        both ? roaring_bitmap_and(among, verdict->possible) : roaring_bitmap_andnot(among, verdict->sure);
    status = open ? sift(search, window, node->arguments[1], open, &second) : shore_out_of_memory(search->task);
    if (status != SHORE_OK)
        return status;

    (both ? roaring_bitmap_and_inplace : roaring_bitmap_or_inplace)(verdict->sure, second.sure);
    (both ? roaring_bitmap_and_inplace : roaring_bitmap_or_inplace)(verdict->possible, second.possible);
    return SHORE_OK;
}

shore_status sift(struct search *search, shore_run window, const struct node *node, const roaring_bitmap_t *among,
                  struct verdict *verdict)
{
    if (node->logic != LOGIC_NONE && !subject_of(node))
        return (node->logic == LOGIC_NOT ? sift_not : sift_pair)(search, window, node, among, verdict);

    *verdict = (struct verdict){roaring_bitmap_create(), roaring_bitmap_create()};
    if (!verdict->sure || !verdict->possible)
        return shore_out_of_memory(search->task);
    if (subject_of(node))
        return sift_test(search, window, node, among, verdict);
    add_run(verdict, UNDECIDED, 0, window.rows);
    return SHORE_OK;
}
