/* Has the rows of a spread source made at their fragments' daemons. */
#include "gather.h"

#include <sys/param.h>

#include <shore/builtin/spread.h>

#include "../arena.h"
#include "../error.h"
#include "../extent/box.h"
#include "pick.h"
#include "run_set.h"

/* An errand takes a millisecond or two before it reads a cell. */
#define SMALLEST_PART SHORE_MIB(4)

struct gathered {
    shore_source source; /* first */
    const shore_source *input;
    const shore_row_set **rows; /* of each fragment */
};

struct runs {
    shore_run *all;
    size_t count;
};

struct share {
    shore_range region[SHORE_COLUMN_AXES]; /* among the fragment's rows */
};

/* The row of the column that a row of the source came from. */
static uint64_t origin_of(const shore_pick *pick, uint64_t row)
{
    for (; pick; pick = pick->earlier) {
        if (pick->set)
            pick->set->list(pick->set, row, 1, &row);
        else
            row = pick->range.start + row * pick->range.step;
    }
    return row;
}

/* Adds rows to the lists of `count` fragments from `first` on. Those that are in no fragment are not written, which any
 * daemon can find out. */
static shore_status deal_rows(shore_arena *arena, const shore_source *source, uint32_t first, uint32_t count,
                              struct runs *lists)
{
    const shore_pick *pick = source->labels.axes[0].pick;

    for (uint64_t row = 0, end; row < source->rows; row = end) {
        uint64_t origin = origin_of(pick, row);
        shore_chunk chunk;

        shore_status status = source->spread->locate(source->spread, origin, &chunk);
        if (status != SHORE_OK)
            return status;
        end = MIN(pick_count_before(pick, origin + chunk.rows), source->rows);
        uint32_t fragment = chunk.fragment == SHORE_NO_FRAGMENT ? 0 : chunk.fragment;
        if (fragment < first || fragment - first >= count)
            continue;

        struct runs *list = &lists[fragment - first];
        list->all = arena_grow(arena, list->all, list->count, sizeof *list->all);
        if (!list->all)
            return SHORE_NO_MEMORY;
        list->all[list->count++] = (shore_run){row, end - row};
    }
    return SHORE_OK;
}

static shore_status find_rows(shore_arena *arena, const shore_source *source, uint32_t first, uint32_t count,
                              const shore_row_set **sets)
{
    struct runs *lists = arena_allocate(arena, count * sizeof *lists);
    if (!lists)
        return SHORE_NO_MEMORY;

    shore_status status = deal_rows(arena, source, first, count, lists);
    for (uint32_t i = 0; status == SHORE_OK && i < count; i++) {
        sets[i] = run_set_make(arena, lists[i].all, lists[i].count);
        status = sets[i] ? SHORE_OK : SHORE_NO_MEMORY;
    }
    return status;
}

shore_status gather_find_rows(shore_task *task, const shore_source *source, uint32_t fragment,
                              const shore_row_set **rows)
{
    return find_rows(task->arena, source, fragment, 1, rows);
}

static shore_status scatter(const struct gathered *gathered, const shore_errand *errand, shore_range wanted,
                            shore_cells *cells)
{
    const shore_row_set *rows = gathered->rows[errand->fragment];
    size_t size = cells->size / cells->rows;

    if (errand->cells.size != errand->region[0].count * size || errand->cells.datatype != cells->datatype)
        return fail(SHORE_CHANGED, "the column was replaced meanwhile");
    for (uint64_t i = 0, row; i < errand->region[0].count; i++) {
        rows->list(rows, errand->region[0].start + i, 1, &row);
        if ((row - wanted.start) % wanted.step == 0)
            memcpy((char *)cells->data + (row - wanted.start) / wanted.step * size,
                   (const char *)errand->cells.data + i * size, size);
    }
    return SHORE_OK;
}

static shore_status read_gathered(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    const struct gathered *gathered = (const struct gathered *)source;
    const shore_spread *spread = gathered->input->spread;
    uint32_t axes = 1 + source->layout.ndim;
    shore_run span = range_span(region[0]);
    size_t count = 0;

    SHORE_AUTO_FREE shore_errand *errands = calloc(spread->fragments, sizeof *errands);
    SHORE_AUTO_FREE struct share *shares = calloc(spread->fragments, sizeof *shares);
    if (!errands || !shares)
        return fail_memory();
    for (uint32_t fragment = 0; fragment < spread->fragments; fragment++) {
        const shore_row_set *rows = gathered->rows[fragment];
        shore_range *own = memcpy(shares[fragment].region, region, axes * sizeof *region);
        uint64_t first = rows->before(rows, span.row);

        own[0] = (shore_range){first, rows->before(rows, span.row + span.rows) - first, 1};
        if (own[0].count > 0)
            errands[count++] = (shore_errand){fragment, gathered->input->steps, true, own, axes};
    }

    shore_status status = spread->send(spread, errands, count);
    for (size_t i = 0; i < count; i++) {
        if (status == SHORE_OK)
            status = scatter(gathered, &errands[i], region[0], cells);
        free(errands[i].cells.data);
    }
    return status;
}

static void choose_grain(shore_source *source)
{
    uint64_t wanted = SMALLEST_PART / source->element_size;

    for (int axis = (int)source->layout.ndim; axis >= 0; axis--) {
        uint64_t length = MAX(MIN(shore_axis_length(source, (uint32_t)axis), wanted), 1);

        source->grain[axis] = roundup(length, MAX(source->grain[axis], 1));
        wanted /= length;
    }
}

/* No step makes strings or bytes smaller, so they are best read as they are. */
shore_status gather_source(shore_task *task, const shore_source **source)
{
    const shore_source *input = *source;

    if (!input->spread || !input->steps || shore_datatype_size(input->layout.datatype) == 0)
        return SHORE_OK;

    struct gathered *gathered = arena_allocate(task->arena, sizeof *gathered);
    const shore_row_set **rows = arena_allocate(task->arena, input->spread->fragments * sizeof(shore_row_set *));
    if (!gathered || !rows)
        return SHORE_NO_MEMORY;
    *gathered = (struct gathered){*input, input, rows};
    gathered->source.read = read_gathered;
    gathered->source.parallel = true;
    gathered->source.spread = NULL;
    choose_grain(&gathered->source);
    *source = &gathered->source;
    return find_rows(task->arena, input, 0, input->spread->fragments, rows);
}
