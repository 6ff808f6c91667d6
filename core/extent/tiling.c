/* The tiles of an extent, and where each is stored. */
#include "tiling.h"

#include <assert.h>
#include <sys/param.h>

#include "../error.h"
#include "box.h"

/* The stored form is 64-bit numbers: these, the sides, and the places. */
enum {
    FIELD_VERSION,
    FIELD_LEVELS,
    FIXED_FIELDS
};

enum {
    TILING_VERSION = 1,
    MOST_LEVELS = 32
};

struct tour {
    const struct tiling *tiling;
    const shore_range *wanted;
    tile_visitor *visit;
    void *context;
    size_t first; /* the number of the present lattice's first tile */
    shore_range lattice[SHORE_COLUMN_AXES];
    shore_range positions[SHORE_COLUMN_AXES]; /* of what is wanted, in the lattice */
    struct tile tile;
};

static shore_status fail_senseless(void)
{
    return fail(SHORE_DAMAGED, "the catalogue's record of an extent's tiles makes no sense");
}

struct tiling tiling_new(const shore_extent *extent)
{
    struct tiling tiling = {.axes = 1, .region = {{0, extent->raw_size, 1}}};

    if (!extent->variable) {
        tiling.axes += extent->ndim;
        region_make((shore_range){0, extent->rows, 1}, extent->box, extent->ndim, tiling.region);
    }
    return tiling;
}

shore_status tiling_read(const shore_extent *extent, struct tiling *tiling)
{
    const uint64_t *fields = extent->tiling.data;
    size_t count = extent->tiling.size / sizeof *fields;

    *tiling = tiling_new(extent);
    if (count > 0 && fields[FIELD_VERSION] > TILING_VERSION)
        return fail(SHORE_TOO_NEW, "the cells are tiled in a way that this SHORE does not know; upgrade SHORE");
    if (count <= FIXED_FIELDS + tiling->axes || fields[FIELD_LEVELS] > MOST_LEVELS)
        return fail_senseless();

    tiling->levels = (uint32_t)fields[FIELD_LEVELS];
    tiling->places = fields + FIXED_FIELDS + tiling->axes;
    tiling->count = count - FIXED_FIELDS - tiling->axes;
    for (uint32_t axis = 0; axis < tiling->axes; axis++) {
        tiling->sides[axis] = fields[FIXED_FIELDS + axis];
        if (tiling->sides[axis] == 0)
            return fail_senseless();
    }
    return SHORE_OK;
}

shore_bytes tiling_write(const struct tiling *tiling)
{
    size_t size = (FIXED_FIELDS + tiling->axes + tiling->count) * sizeof(uint64_t);
    uint64_t *fields = malloc(size);

    if (fields) {
        fields[FIELD_VERSION] = TILING_VERSION;
        fields[FIELD_LEVELS] = tiling->levels;
        memcpy(fields + FIXED_FIELDS, tiling->sides, tiling->axes * sizeof *fields);
        memcpy(fields + FIXED_FIELDS + tiling->axes, tiling->places, tiling->count * sizeof *fields);
    }
    return (shore_bytes){fields, size};
}

/* `number` counts the tiles by their positions on the earlier axes. */
static shore_status visit_axis(struct tour *tour, uint32_t axis, size_t number)
{
    const struct tiling *tiling = tour->tiling;
    struct tile *tile = &tour->tile;

    if (axis == tiling->axes) {
        tile->number = tour->first + number;
        return tiling->places && tile->number >= tiling->count ? fail_senseless() : tour->visit(tour->context, tile);
    }

    shore_range wanted = tour->positions[axis];
    uint64_t side = tiling->sides[axis];
    shore_status status = SHORE_OK;
    for (uint64_t done = 0; status == SHORE_OK && done < wanted.count;) {
        uint64_t position = (wanted.start + done * wanted.step) / side;
        shore_range within = {position * side, MIN(side, tour->lattice[axis].count - position * side), 1};

        tile->position[axis] = position;
        tile->region[axis] = range_select(tour->lattice[axis], within);
        status = visit_axis(tour, axis + 1, number * tile->counts[axis] + position);
        done = howmany(within.start + within.count - wanted.start, wanted.step);
    }
    return status;
}

static shore_status visit_lattice(struct tour *tour)
{
    const struct tiling *tiling = tour->tiling;
    shore_range shared[SHORE_COLUMN_AXES];
    size_t tiles = 1;

    for (uint32_t axis = 0; axis < tiling->axes; axis++) {
        assert(tiling->sides[axis] > 0);
        tour->tile.counts[axis] = howmany(tour->lattice[axis].count, tiling->sides[axis]);
        tiles *= tour->tile.counts[axis];
    }

    bool wanted = box_intersect(tour->wanted, tour->lattice, tiling->axes, shared, tour->positions);
    shore_status status = wanted ? visit_axis(tour, 0, 0) : SHORE_OK;
    tour->first += tiles;
    tour->tile.lattice++;
    return status;
}

/* The indices of a range that leave this remainder. */
static shore_range in_phase(shore_range range, uint64_t remainder, uint64_t modulus)
{
    return range_intersect(range, (shore_range){remainder, SHORE_ROW_LIMIT / modulus, modulus});
}

/* The indices of the cell that a level adds to the coarser ones are odd multiples of its step on some axes, which are
 * the bits of `odd`, and even ones on the rest. Rows are dealt by their remainder instead, since an extent does not
 * know at which row it will show. */
static shore_status visit_level(struct tour *tour, uint32_t level)
{
    const struct tiling *tiling = tour->tiling;
    bool coarsest = level == tiling->levels;
    uint64_t step = UINT64_C(1) << level;
    uint32_t end = coarsest ? 1 : 1U << (tiling->axes - 1);
    shore_status status = SHORE_OK;

    for (uint64_t phase = 0; phase < MIN(step, tiling->region[0].count); phase++) {
        tour->lattice[0] = in_phase(tiling->region[0], phase, step);
        for (uint32_t odd = !coarsest; status == SHORE_OK && odd < end; odd++) {
            for (uint32_t axis = 1; axis < tiling->axes; axis++)
                tour->lattice[axis] =
                    in_phase(tiling->region[axis], (odd >> (axis - 1) & 1) * step, coarsest ? step : 2 * step);
            status = visit_lattice(tour);
        }
    }
    return status;
}

shore_status tiling_visit(const struct tiling *tiling, const shore_range *wanted, tile_visitor *visit, void *context)
{
    struct tour tour = {tiling, wanted, visit, context};
    shore_status status = SHORE_OK;

    for (uint32_t level = tiling->levels + 1; status == SHORE_OK && level-- > 0;)
        status = visit_level(&tour, level);
    return status;
}

struct hit {
    struct tiling tiling;
    uint64_t offset;
    uint64_t size;
    uint64_t first_row;
    uint64_t end_row;
};

static shore_status note_rows(void *context, const struct tile *tile)
{
    struct hit *hit = context;
    uint64_t place = hit->tiling.places[tile->number];
    shore_run rows = range_span(tile->region[0]);

    if (place_offset(place) < hit->offset + hit->size && place_offset(place) + place_size(place) > hit->offset) {
        hit->first_row = MIN(hit->first_row, rows.row);
        hit->end_row = MAX(hit->end_row, rows.row + rows.rows);
    }
    return SHORE_OK;
}

shore_run tiling_rows_at(const shore_extent *extent, uint64_t offset, uint64_t size)
{
    struct hit hit = {.offset = offset, .size = size, .first_row = extent->rows};

    if (tiling_read(extent, &hit.tiling) != SHORE_OK ||
        tiling_visit(&hit.tiling, hit.tiling.region, note_rows, &hit) != SHORE_OK || hit.end_row == 0)
        return (shore_run){0, extent->rows};
    return (shore_run){hit.first_row, hit.end_row - hit.first_row};
}
