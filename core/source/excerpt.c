/* Cells of a column as a source. Chosen rows are read in spans, together with the short gaps between them. */
#include "excerpt.h"

#include <sys/param.h>

#include "../arena.h"
#include "../cells.h"
#include "../extent/box.h"
#include "../extent/checksum.h"
#include "../extent/read.h"
#include "../extent/tiling.h"

/* It stays in a core's own cache while its rows are picked. One of tiles may be larger, since each span decodes all
 * those that it touches. */
#define LARGEST_SPAN SHORE_KIB(512)
#define LARGEST_TILED_SPAN SHORE_MIB(32)

enum {
    LISTED_ROWS = 1 << 18,
    GRAIN_BANDS = 4, /* a band of tiles at the edge of a grain of chosen rows is decoded twice */
    DENSITY_SAMPLES = 8
};

struct entry {
    const shore_placement *placement;
    uint64_t reach; /* no placement up to this one goes beyond that row */
};

struct excerpt {
    shore_source source; /* first */
    const struct store *store;
    shore_excerpt of;
    struct entry *entries; /* by first row */
    size_t count;
    uint64_t free_rows; /* so many between two that are read would be read anyway */
    uint64_t largest_span;
};

/* A read of chosen rows. */
struct picking {
    const struct excerpt *excerpt;
    shore_range region[SHORE_COLUMN_AXES]; /* in the column */
    uint64_t per_row;
    shore_cells *cells;
    uint64_t done;   /* rows */
    size_t capacity; /* of the result's strings */
};

static int compare_entries(const void *one, const void *other)
{
    uint64_t first = ((const struct entry *)one)->placement->row;
    uint64_t second = ((const struct entry *)other)->placement->row;

    return (first > second) - (first < second);
}

/* The first entry that reaches beyond a row, or that starts there or later. */
static size_t seek(const struct excerpt *excerpt, uint64_t row, bool by_start)
{
    size_t first = 0;

    for (size_t end = excerpt->count; first < end;) {
        size_t middle = first + (end - first) / 2;
        const struct entry *entry = &excerpt->entries[middle];

        if (by_start ? entry->placement->row < row : entry->reach <= row)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static shore_status read_column(const struct excerpt *excerpt, const shore_range *region, const shore_element *fill,
                                shore_cells *cells)
{
    shore_view view = {excerpt->of.view->column, range_span(region[0])};
    size_t first = seek(excerpt, view.run.row, false);
    size_t end = MAX(seek(excerpt, view.run.row + view.run.rows, true), first);
    uint64_t bytes_read = 0;

    SHORE_AUTO_FREE shore_placement *placements = view.placements = malloc((end - first + 1) * sizeof *placements);
    if (!placements)
        return fail_memory();
    for (size_t i = first; i < end; i++)
        placements[view.count++] = *excerpt->entries[i].placement;

    shore_status status = read_region(excerpt->store, &view, region, fill, cells, &bytes_read);
    if (excerpt->of.bytes_read)
        *excerpt->of.bytes_read += bytes_read;
    return status;
}

static void select_region(const struct excerpt *excerpt, const shore_range *positions, shore_range *region)
{
    region[0] = range_select(excerpt->of.rows, positions[0]);
    for (uint32_t axis = 0; axis < excerpt->source.layout.ndim; axis++)
        region[1 + axis] = range_select(excerpt->of.box[axis], positions[1 + axis]);
}

static shore_status read_rows(const shore_source *source, const shore_range *positions, shore_cells *cells)
{
    const struct excerpt *excerpt = (const struct excerpt *)source;
    shore_range region[SHORE_COLUMN_AXES];

    select_region(excerpt, positions, region);
    return read_column(excerpt, region, excerpt->of.fill, cells);
}

/* Rows between the chosen ones need not be written. */
static shore_status read_span(struct picking *picking, const uint64_t *rows, size_t count, shore_cells *span)
{
    static const char zeros[2 * sizeof(double)];
    const struct excerpt *excerpt = picking->excerpt;
    const shore_element nothing = {zeros, shore_datatype_size(excerpt->source.layout.datatype)};

    picking->region[0] = (shore_range){rows[0], rows[count - 1] - rows[0] + 1, 1};
    return read_column(excerpt, picking->region, excerpt->of.fill ? excerpt->of.fill : &nothing, span);
}

static shore_status pick_fixed(struct picking *picking, const uint64_t *rows, size_t count)
{
    size_t row_size = picking->per_row * picking->excerpt->source.element_size;
    char *target = (char *)picking->cells->data + picking->done * row_size;

    if (rows[count - 1] - rows[0] + 1 == count)
        return read_span(picking, rows, count, &(shore_cells){.data = target, .capacity = count * row_size});

    shore_cells span = {0};
    shore_status status = read_span(picking, rows, count, &span);
    SHORE_AUTO_FREE char *all = span.data;
    for (size_t i = 0; status == SHORE_OK && i < count; i++)
        memcpy(target + i * row_size, all + (rows[i] - rows[0]) * row_size, row_size);
    return status;
}

static shore_status pick_variable(struct picking *picking, const uint64_t *rows, size_t count)
{
    shore_cells *cells = picking->cells;
    shore_cells span = {0};

    shore_status status = read_span(picking, rows, count, &span);
    SHORE_AUTO_FREE char *content = span.data;
    SHORE_AUTO_FREE uint64_t *offsets = span.offsets;
    if (status != SHORE_OK)
        return status;

    if (!cells->data || cells->size + span.size > picking->capacity) {
        picking->capacity = 2 * cells->size + span.size + 1;
        char *larger = realloc(cells->data, picking->capacity);
        if (!larger)
            return fail_memory();
        cells->data = larger;
    }

    for (size_t i = 0; i < count; i++) {
        const uint64_t *from = offsets + (rows[i] - rows[0]) * picking->per_row;
        uint64_t *to = cells->offsets + (picking->done + i) * picking->per_row;

        for (uint64_t element = 0; element <= picking->per_row; element++)
            to[element] = cells->size + from[element] - from[0];
        memcpy((char *)cells->data + cells->size, content + from[0], from[picking->per_row] - from[0]);
        cells->size = to[picking->per_row];
    }
    return SHORE_OK;
}

/* How many of the rows make one span. */
static size_t count_span(const struct picking *picking, const uint64_t *rows, size_t count)
{
    const struct excerpt *excerpt = picking->excerpt;
    uint64_t most_rows = excerpt->largest_span / (picking->per_row * excerpt->source.element_size);
    size_t taken = 1;

    while (taken < count && (rows[taken] - rows[0] == taken || (rows[taken] - rows[0] < most_rows &&
                                                                rows[taken] - rows[taken - 1] <= excerpt->free_rows)))
        taken++;
    return taken;
}

static shore_status pick_all(struct picking *picking, shore_range positions)
{
    const shore_row_set *chosen = picking->excerpt->of.chosen;
    bool variable = picking->cells->offsets != NULL;
    SHORE_AUTO_FREE uint64_t *rows = malloc(MIN(positions.count, LISTED_ROWS) * sizeof *rows);
    shore_status status = rows ? SHORE_OK : fail_memory();

    while (status == SHORE_OK && picking->done < positions.count) {
        size_t count = positions.step == 1 ? MIN(positions.count - picking->done, LISTED_ROWS) : 1;

        chosen->list(chosen, positions.start + picking->done * positions.step, count, rows);
        for (size_t i = 0, taken; status == SHORE_OK && i < count; i += taken, picking->done += taken) {
            taken = count_span(picking, rows + i, count - i);
            status = (variable ? pick_variable : pick_fixed)(picking, rows + i, taken);
        }
    }
    return status;
}

static shore_status read_chosen(const shore_source *source, const shore_range *positions, shore_cells *cells)
{
    struct picking picking = {(const struct excerpt *)source, .per_row = cells_per_row(cells), .cells = cells};
    void *own_buffer = cells->data;

    select_region(picking.excerpt, positions, picking.region);
    if (shore_datatype_size(cells->datatype) == 0 &&
        !(cells->offsets = cells_allocate((cells->rows * picking.per_row + 1) * sizeof *cells->offsets)))
        return SHORE_NO_MEMORY;

    shore_status status = pick_all(&picking, positions[0]);
    if (status != SHORE_OK)
        cells_abandon(cells, own_buffer);
    return status;
}

/* The most chosen rows that a sample finds among so many that follow each other. */
static uint64_t count_densest(const shore_row_set *chosen, uint64_t rows)
{
    uint64_t most = 1;

    for (uint64_t sample = 0; chosen->count > 0 && sample < DENSITY_SAMPLES; sample++) {
        uint64_t skipped = chosen->count / DENSITY_SAMPLES * sample;
        uint64_t row = 0;

        chosen->list(chosen, skipped, 1, &row);
        most = MAX(most, chosen->before(chosen, row + rows) - skipped);
    }
    return most;
}

/* A part of a lattice is spread over all of its extent. */
static void adopt_grain(struct excerpt *excerpt, const shore_extent *extent)
{
    shore_source *source = &excerpt->source;
    struct tiling tiling;

    if (tiling_read(extent, &tiling) != SHORE_OK)
        return;
    for (uint32_t axis = 0; axis < tiling.axes; axis++) {
        uint64_t side = tiling.levels > 0 ? tiling.region[axis].count : tiling.sides[axis];
        source->grain[axis] = howmany(side, axis == 0 ? excerpt->of.rows.step : excerpt->of.box[axis - 1].step);
    }
    excerpt->free_rows = MAX(excerpt->free_rows, source->grain[0]);
    excerpt->largest_span = LARGEST_TILED_SPAN;
    if (excerpt->of.chosen)
        source->grain[0] = count_densest(excerpt->of.chosen, GRAIN_BANDS * source->grain[0]);
}

/* For strings and bytes, the size of an element is the largest mean among the extents. */
static void survey(struct excerpt *excerpt)
{
    shore_source *source = &excerpt->source;
    const shore_extent *largest = NULL;
    uint64_t reach = 0;

    source->element_size = shore_datatype_size(source->layout.datatype);
    for (struct entry *entry = excerpt->entries; entry < excerpt->entries + excerpt->count; entry++) {
        const shore_extent *extent = entry->placement->extent;
        uint64_t row_size = extent->raw_size / extent->rows;

        entry->reach = reach = MAX(reach, entry->placement->row + entry->placement->rows);
        excerpt->free_rows = MAX(excerpt->free_rows, CHECKSUM_BLOCK_SIZE / row_size);
        if (extent->variable)
            source->element_size = MAX(source->element_size, row_size / shore_box_elements(extent->box, extent->ndim));
        else if (extent->tiling.size > 0 && (!largest || extent->raw_size > largest->raw_size))
            largest = extent;
    }
    if (shore_datatype_size(source->layout.datatype) == 0)
        source->element_size =
            MAX(source->element_size, sizeof(uint64_t)) + (excerpt->of.fill ? excerpt->of.fill->size : 0);
    if (largest)
        adopt_grain(excerpt, largest);
}

shore_status excerpt_open(const shore_core *core, shore_arena *arena, const shore_excerpt *of,
                          const shore_source **source)
{
    const shore_view *view = of->view;
    shore_run run = range_span(of->rows);
    shore_range region[SHORE_COLUMN_AXES];

    region_make(of->rows, of->box, view->column.layout.ndim, region);
    shore_status status = of->complete && !of->fill ? read_require_written(view, region, of->chosen) : SHORE_OK;
    if (status != SHORE_OK)
        return status;

    struct excerpt *excerpt = arena_allocate(arena, sizeof *excerpt);
    struct entry *entries = arena_allocate(arena, view->count * sizeof *entries);
    if (!excerpt || !entries)
        return SHORE_NO_MEMORY;
    *excerpt = (struct excerpt){.store = store_of(core), .of = *of, .entries = entries, .largest_span = LARGEST_SPAN};
    excerpt->source = (shore_source){
        .read = of->chosen ? read_chosen : read_rows,
        .layout = shore_layout_of_box(&view->column.layout, of->box),
        .rows = of->chosen ? of->chosen->count : of->rows.count,
        .pointwise = true,
        .parallel = !of->chosen,
    };

    for (size_t i = 0; i < view->count; i++) {
        const shore_placement *placement = &view->placements[i];
        if (placement->row < run.row + run.rows && placement->row + placement->rows > run.row)
            entries[excerpt->count++].placement = placement;
    }
    qsort(entries, excerpt->count, sizeof *entries, compare_entries);
    survey(excerpt);
    *source = &excerpt->source;
    return SHORE_OK;
}
