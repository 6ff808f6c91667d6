/* The tiles of an extent, and where each is stored.
 *
 * With levels, the extent is first dealt into lattices: strided regions, of which a coarse get needs only some. Each
 * lattice is cut into tiles. Tiles are numbered lattice by lattice, in C order, and may be stored in any order.
 */
#ifndef SHORE_CORE_EXTENT_TILING_H
#define SHORE_CORE_EXTENT_TILING_H

#include <shore/extent.h>

struct tiling {
    uint32_t axes;
    uint32_t levels;
    shore_range region[SHORE_COLUMN_AXES]; /* the extent's rows from 0 and its box or, for strings, its bytes */
    uint64_t sides[SHORE_COLUMN_AXES];
    const uint64_t *places; /* of each tile; NULL before they are stored */
    size_t count;
};

struct tile {
    size_t number;
    size_t lattice;
    uint64_t position[SHORE_COLUMN_AXES]; /* among the tiles of its lattice, */
    uint64_t counts[SHORE_COLUMN_AXES];   /* which has so many on each axis */
    shore_range region[SHORE_COLUMN_AXES];
};

typedef shore_status tile_visitor(void *context, const struct tile *tile);

/* A tile's place is its offset in the extent, and below that its stored size. */
enum {
    PLACE_SIZE_BITS = 24
};

static inline uint64_t place_make(uint64_t offset, uint64_t size)
{
    return offset << PLACE_SIZE_BITS | size;
}

static inline uint64_t place_offset(uint64_t place)
{
    return place >> PLACE_SIZE_BITS;
}

static inline uint64_t place_size(uint64_t place)
{
    return place % (UINT64_C(1) << PLACE_SIZE_BITS);
}

/* With the extent's region, and nothing else set. */
struct tiling tiling_new(const shore_extent *extent);

/* Of an extent that has one. It points into the extent. */
shore_status tiling_read(const shore_extent *extent, struct tiling *tiling);

/* The stored form, from malloc. Its data is NULL if memory ran out. */
shore_bytes tiling_write(const struct tiling *tiling);

/* Visits, in order of number, the tiles that share an element with a region. */
shore_status tiling_visit(const struct tiling *tiling, const shore_range *wanted, tile_visitor *visit, void *context);

/* A run with all the rows whose tiles have any of these bytes. */
shore_run tiling_rows_at(const shore_extent *extent, uint64_t offset, uint64_t size);

#endif
