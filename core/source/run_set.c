/* A row set that is a list of runs. */
#include "run_set.h"

#include <sys/param.h>

#include "../arena.h"

struct run_set {
    shore_row_set set; /* first */
    const shore_run *runs;
    size_t count;
    uint64_t skipped[]; /* the rows in the runs before each */
};

/* The last run that starts at or below a row, or a position among the set's rows; else the first. */
static size_t seek(const struct run_set *set, uint64_t number, bool by_row)
{
    size_t first = 0;

    for (size_t end = set->count; first + 1 < end;) {
        size_t middle = first + (end - first) / 2;

        if ((by_row ? set->runs[middle].row : set->skipped[middle]) <= number)
            first = middle;
        else
            end = middle;
    }
    return first;
}

static uint64_t count_before(const shore_row_set *rows, uint64_t row)
{
    const struct run_set *set = (const struct run_set *)rows;
    size_t index = seek(set, row, true);

    if (set->count == 0 || row < set->runs[index].row)
        return 0;
    return set->skipped[index] + MIN(row - set->runs[index].row, set->runs[index].rows);
}

static void list_rows(const shore_row_set *rows, uint64_t skipped, uint64_t count, uint64_t *listed)
{
    const struct run_set *set = (const struct run_set *)rows;
    size_t index = seek(set, skipped, false);

    for (uint64_t position = skipped; position < skipped + count; position++) {
        while (position - set->skipped[index] >= set->runs[index].rows)
            index++;
        *listed++ = set->runs[index].row + position - set->skipped[index];
    }
}

const shore_row_set *run_set_make(shore_arena *arena, const shore_run *runs, size_t count)
{
    struct run_set *set = arena_allocate(arena, sizeof *set + count * sizeof *set->skipped);

    if (!set)
        return NULL;
    *set = (struct run_set){{0, count_before, list_rows}, runs, count};
    for (size_t i = 0; i < count; i++) {
        set->skipped[i] = set->set.count;
        set->set.count += runs[i].rows;
    }
    return &set->set;
}
