/* Joins co-aligned objects where their fragments are. */
#include "../common/fragment.h"
#include "../stare/library/mesh.h"
#include "join.h"

/* Rows of a fragment's result that lie in one of the trixels that were dealt to it. */
struct piece {
    const double *cells;
    uint64_t rows;
};

static const shore_spread *spread_of(const struct side *side)
{
    return side->columns[VALUE]->spread;
}

/* -1 unless the side's indices are the key that has placed the rows of its other columns. */
static int level_of(const struct side *side)
{
    const shore_source *places = side->columns[PLACE];
    json_t *partition = places->spread ? places->spread->partition : NULL;
    json_t *level = json_object_get(partition, "level");

    if (!level || places->steps ||
        strcmp(places->labels.origin.column, json_string_value(json_object_get(partition, "key"))) != 0)
        return -1;
    for (int role = VALUE; role < ROLES && side->columns[role]; role++) {
        const shore_source *column = side->columns[role];

        if (!column->spread || !json_equal(column->spread->partition, partition) || column->layout.ndim > 0)
            return -1;
    }
    return (int)json_integer_value(level);
}

bool spread_is_alike(const struct join *join)
{
    int level = level_of(join->sides);
    bool alike = level >= 0 && level <= join->level;

    for (const struct side *side = join->sides + 1; alike && side < join->sides + join->count; side++)
        alike = level_of(side) == level && spread_of(side)->fragments == spread_of(join->sides)->fragments;
    return alike;
}

shore_status spread_is_together(const struct join *join, bool *together)
{
    const shore_spread *first = spread_of(join->sides);
    shore_status status = SHORE_OK;

    *together = true;
    for (uint32_t fragment = 0; status == SHORE_OK && *together && fragment < first->fragments; fragment++) {
        shore_identity daemons[MOST_SIDES] = {0};

        for (size_t i = 0; status == SHORE_OK && i < join->count; i++) {
            status = spread_of(&join->sides[i])->find_daemon(spread_of(&join->sides[i]), fragment, &daemons[i]);
            *together &= strcmp(daemons[i].text, daemons[0].text) == 0;
        }
    }
    return status;
}

/* Whether its rows are those of a whole column, as they are stored. */
static bool is_bare(const shore_source *source)
{
    const shore_pick *pick = source->labels.axes[0].pick;

    while (pick && pick->among == source->rows)
        pick = pick->earlier;
    return !pick && !source->steps;
}

/* False unless the fragment is here, and has as many rows of each column. */
static bool open_local(shore_task *task, const struct side *side, uint32_t fragment, const shore_source **sources)
{
    for (int role = VALUE; role < ROLES && side->columns[role]; role++) {
        const shore_source *local = side->columns[role]->spread->local[fragment];
        shore_source *labelled = local && is_bare(side->columns[role]) ? task->core->relabel(task, local) : NULL;

        if (!labelled || (role > VALUE && labelled->rows != sources[VALUE]->rows))
            return false;
        labelled->labels = side->columns[role]->labels;
        sources[role] = labelled;
    }
    return true;
}

/* A whole fragment is read without the chunk map. That is needed to tell what a gap in it means. */
shore_status spread_scan(const struct join *join, const struct side *side, uint32_t fragment, struct buckets *buckets)
{
    shore_task *task = join->task;
    const shore_source *local[ROLES] = {0};
    const shore_row_set *rows = NULL;

    shore_status status = open_local(task, side, fragment, local) ? scan(join, local, NULL, buckets) : SHORE_UNWRITTEN;
    if (status != SHORE_UNWRITTEN)
        return status;

    buckets_clear(buckets);
    status = task->core->rows_in_fragment(task, side->columns[VALUE], fragment, &rows);
    return status == SHORE_OK ? scan(join, side->aligned, rows, buckets) : status;
}

static int compare_pieces(const void *one, const void *other)
{
    double first = *((const struct piece *)one)->cells;
    double second = *((const struct piece *)other)->cells;

    return (first > second) - (first < second);
}

static shore_status cut_pieces(const struct join *join, shore_arena *arena, const shore_cells *part,
                               struct piece **pieces, size_t *count)
{
    const shore_host *host = join->task->host;
    int shift = bits_below(level_of(join->sides));
    size_t width = join_width(join);
    const double *cells = part->data;

    if (part->datatype != SHORE_FLOAT64 || part->size != part->rows * width * sizeof *cells)
        return host->fail(SHORE_CHANGED, "a fragment's daemon gave another kind of result");
    for (uint64_t first = 0, end = 1; first < part->rows; first = end++) {
        while (end < part->rows && (int64_t)cells[end * width] >> shift == (int64_t)cells[first * width] >> shift)
            end++;
        *pieces = host->grow(arena, *pieces, *count, sizeof **pieces);
        if (!*pieces)
            return SHORE_NO_MEMORY;
        (*pieces)[(*count)++] = (struct piece){cells + first * width, end - first};
    }
    return SHORE_OK;
}

static shore_status interleave(const struct join *join, const shore_errand *errands, size_t fragments,
                               struct table *table)
{
    SHORE_SCRATCH(scratch, join->task);
    shore_status status = SHORE_OK;
    struct piece *pieces = NULL;
    size_t count = 0;
    uint64_t rows = 0;

    for (size_t i = 0; status == SHORE_OK && i < fragments; rows += errands[i++].cells.rows)
        status = cut_pieces(join, &scratch.arena, &errands[i].cells, &pieces, &count);
    if (status == SHORE_OK)
        status = table_reserve(join, rows, table);
    if (status != SHORE_OK || !pieces)
        return status;

    qsort(pieces, count, sizeof *pieces, compare_pieces);
    double *next = table->cells;
    for (size_t i = 0; i < count; i++)
        next = mempcpy(next, pieces[i].cells, pieces[i].rows * join_width(join) * sizeof *next);
    return SHORE_OK;
}

shore_status spread_join(const struct join *join, struct table *table)
{
    shore_task *task = join->task;
    const shore_spread *spread = spread_of(join->sides);
    shore_errand *errands = task->host->allocate(task->arena, spread->fragments * sizeof *errands);

    shore_status status = errands ? SHORE_OK : SHORE_NO_MEMORY;
    for (uint32_t fragment = 0; status == SHORE_OK && fragment < spread->fragments; fragment++)
        status = fragment_errand(task, join->step, join->sides->columns[VALUE], fragment, &errands[fragment]);
    if (status != SHORE_OK)
        return status;

    status = spread->send(spread, errands, spread->fragments);
    if (status == SHORE_OK)
        status = interleave(join, errands, spread->fragments, table);
    for (uint32_t fragment = 0; fragment < spread->fragments; fragment++)
        free(errands[fragment].cells.data);
    return status;
}
