/* Looks a test up in the index of an extent. */
#include "lookup.h"

#include <sys/param.h>

#include "judge.h"

/* Fingerprints are first judged in groups that share their high byte. */
enum {
    GROUP = 256,
    GROUPS = (1 << FINGERPRINT_BITS) / GROUP
};

struct lookup {
    struct search *search;
    const struct node *node;
    const struct span *span;
    uint32_t first;
    struct verdict *verdict;
};

/* The judge of one bin's fingerprints. */
struct refiner {
    const struct node *node;
    enum kind kind;
    uint64_t low;
    uint64_t width;
    unsigned shift;
    uint8_t groups[GROUPS];
    uint8_t lowest[GROUP]; /* those of the first group, which is all that a bin of few integers has */
};

static enum judgement judge_fingerprints(const struct refiner *refiner, uint64_t first, uint64_t count)
{
    uint64_t start = MIN(first << refiner->shift, refiner->width);
    uint64_t end = start + MIN((count << refiner->shift) - 1, refiner->width - start);

    return judge(refiner->node, number_of_key(refiner->kind, refiner->low + start),
                 number_of_key(refiner->kind, refiner->low + end));
}

/* Fills a table whose entries each stand for `size` fingerprints. A bound leaves only one half undecided. */
static void judge_by_halves(const struct refiner *refiner, uint8_t *table, uint64_t size, uint64_t first,
                            uint64_t count)
{
    enum judgement judgement = judge_fingerprints(refiner, first * size, count * size);

    if (judgement != UNDECIDED || count == 1) {
        memset(table + first, (int)judgement, count);
    } else {
        judge_by_halves(refiner, table, size, first, count / 2);
        judge_by_halves(refiner, table, size, first + count / 2, count / 2);
    }
}

static enum judgement refine(const struct refiner *refiner, const char *stored)
{
    uint16_t fingerprint;

    memcpy(&fingerprint, stored, sizeof fingerprint);
    uint8_t judgement = fingerprint < GROUP ? refiner->lowest[fingerprint] : refiner->groups[fingerprint / GROUP];
    return judgement == UNDECIDED && fingerprint >= GROUP ? judge_fingerprints(refiner, fingerprint, 1) : judgement;
}

/* The sure rows are among the possible ones, and mostly all of them. False if memory ran out. */
static bool add_rows(struct verdict *verdict, const uint32_t *possible, size_t possible_count, const uint32_t *sure,
                     size_t sure_count)
{
    AUTO_BITMAP *all = roaring_bitmap_of_ptr(possible_count, possible);
    AUTO_BITMAP *fewer = sure_count < possible_count ? roaring_bitmap_of_ptr(sure_count, sure) : NULL;

    if (!all || (sure_count < possible_count && !fewer))
        return false;
    roaring_bitmap_or_inplace(verdict->possible, all);
    roaring_bitmap_or_inplace(verdict->sure, fewer ? fewer : all);
    return true;
}

/* `rows` has the bin's, and room for as many again. `fingerprints` is NULL if they all pass. */
static bool add_judged(const struct lookup *lookup, const struct bin *bin, uint32_t *rows, const char *fingerprints)
{
    enum kind kind = subject_of(lookup->node)->kind;
    uint64_t low = number_key(kind, bin->low);
    struct refiner refiner = {lookup->node, kind, low, number_key(kind, bin->high) - low, bin_shift(kind, bin)};
    uint32_t *sure = rows + bin->rows;
    size_t possible_count = 0;
    size_t sure_count = 0;

    if (fingerprints) {
        judge_by_halves(&refiner, refiner.groups, GROUP, 0, GROUPS);
        judge_by_halves(&refiner, refiner.lowest, 1, 0, GROUP);
    }
    for (size_t i = 0; i < bin->rows; i++) {
        uint64_t within = rows[i] - lookup->span->skip;
        enum judgement judgement = fingerprints ? refine(&refiner, fingerprints + i * sizeof(uint16_t)) : ALL_PASS;
        bool inside = within < lookup->span->run.rows;

        /* No branch could be predicted here. */
        rows[possible_count] = sure[sure_count] = lookup->first + (uint32_t)within;
        possible_count += inside & (judgement != ALL_FAIL);
        sure_count += inside & (judgement == ALL_PASS);
    }
    return add_rows(lookup->verdict, rows, possible_count, sure, sure_count);
}

static shore_status add_bin(const struct lookup *lookup, const struct bin *bin, enum judgement judgement)
{
    shore_task *task = lookup->search->task;
    size_t size = bin->bitmap_size + (judgement == UNDECIDED ? bin_fingerprints_size(bin) : 0);
    SHORE_AUTO_FREE char *stored = malloc(size);
    SHORE_AUTO_FREE uint32_t *rows = malloc(2 * (size_t)bin->rows * sizeof *rows);

    if (!stored || !rows)
        return shore_out_of_memory(task);
    shore_status status = task->core->read_index(task->core, lookup->span->extent, bin->offset, stored, size,
                                                 &lookup->search->bytes_read);
    if (status != SHORE_OK)
        return status;

    AUTO_BITMAP *bitmap = roaring_bitmap_portable_deserialize_safe(stored, bin->bitmap_size);
    if (!bitmap || roaring_bitmap_get_cardinality(bitmap) != bin->rows)
        return task->host->fail(SHORE_DAMAGED, "a bitmap does not decode");
    roaring_bitmap_to_uint32_array(bitmap, rows);
    return add_judged(lookup, bin, rows, size > bin->bitmap_size ? stored + bin->bitmap_size : NULL)
               ? SHORE_OK
               : shore_out_of_memory(task);
}

shore_status lookup(struct search *search, const struct node *node, const struct span *span, uint32_t first,
                    uint64_t budget, struct verdict *verdict, bool *done)
{
    const shore_core *core = search->task->core;
    size_t size = MIN(span->extent->index_size, sizeof(struct directory));
    enum judgement judgements[MOST_BINS + 1];
    struct directory directory = {0};
    uint64_t cost = 0;

    shore_status status = core->read_index(core, span->extent, 0, &directory, size, &search->bytes_read);
    if (status != SHORE_OK || directory.version != INDEX_VERSION || directory_size(directory.count) > size)
        return status;

    for (size_t i = 0; i < directory.count; i++) {
        judgements[i] = judge(node, directory.bins[i].low, directory.bins[i].high);
        cost += judgements[i] == ALL_FAIL ? 0 : directory.bins[i].rows * 2 * sizeof(uint16_t);
    }
    *done = cost <= budget;
    for (size_t i = 0; *done && status == SHORE_OK && i < directory.count; i++) {
        if (judgements[i] != ALL_FAIL)
            status = add_bin(&(struct lookup){search, node, span, first, verdict}, &directory.bins[i], judgements[i]);
    }
    return status;
}
