/* The hierarchical triangular mesh, whose triangles are called trixels. */
#ifndef SHORE_STARE_MESH_H
#define SHORE_STARE_MESH_H

#include "shore_stare.h"
#include "sphere.h"

enum {
    FACES = 8,
    CHILDREN = 4,
    FINEST_LEVEL = 27
};

#define BAD_LEVEL "the level must be a whole number from 0 to 27"
#define BAD_LATITUDE "a latitude lies outside -90 to 90 degrees"

struct trixel {
    struct point corners[3];
    int64_t first; /* of the indices in it */
    int level;
};

/* The bits of an index below those that name its trixel of a level. */
static inline int bits_below(int level)
{
    return 59 - 2 * level;
}

static inline shore_stare_interval trixel_interval(const struct trixel *trixel)
{
    return (shore_stare_interval){trixel->first, trixel->first + (INT64_C(1) << bits_below(trixel->level)) - 1};
}

static inline struct point trixel_center(const struct trixel *trixel)
{
    return normalized(sum_of(sum_of(trixel->corners[0], trixel->corners[1]), trixel->corners[2]));
}

struct trixel trixel_face(int face);
void trixel_divide(const struct trixel *trixel, struct trixel children[CHILDREN]);

/* The index is not missing. */
struct trixel trixel_around(int64_t index, int level);

#endif
