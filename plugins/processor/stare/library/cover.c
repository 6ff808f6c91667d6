/* Covers a region with trixels. One whose middle is further from the edge than from its own corners is all inside or
 * all outside, and any other is divided. */
#include "cover.h"

#include <stdlib.h>

#include "intervals.h"
#include "mesh.h"

enum {
    /* A trixel on the edge is judged by its parts, so many levels down. */
    CLOSER_LOOK = 5,
    /* Beyond it, the digits of an index tell more of rounding than of the place. */
    SUREST_LEVEL = 24,
    /* The perimeter, times 2^level, is about the number of trixels on the edge. */
    ROUGH_EDGE = 1 << 11,
    LONGEST_EDGE = 1 << 20
};

enum position {
    OUTSIDE,
    NEAR,    /* its middle is outside */
    ASTRIDE, /* its middle is inside */
    INSIDE
};

struct walk {
    const struct region *region;
    int level;
    int closer_look;
    shore_stare_set *inner; /* or NULL */
    shore_stare_set *outer;
};

/* Rounding may give a trixel a point that lies just beyond it, the further the shorter its edges are. */
static enum position position_of(const struct region *region, const struct trixel *trixel, int level)
{
    struct point center = trixel_center(trixel);
    double depth = region->depth(region, center);
    double reach = 0;

    for (size_t i = 0; i < 3; i++)
        reach = fmax(reach, chord_between(center, trixel->corners[i]));
    reach += ldexp(1, level - 51);
    if (depth < 0)
        return -depth > reach ? OUTSIDE : NEAR;
    return depth > reach ? INSIDE : ASTRIDE;
}

static bool touches(const struct walk *walk, const struct trixel *near)
{
    struct trixel children[CHILDREN];

    if (near->level == walk->level + walk->closer_look || near->level == FINEST_LEVEL)
        return true;
    trixel_divide(near, children);
    for (size_t i = 0; i < CHILDREN; i++) {
        enum position position = position_of(walk->region, &children[i], walk->level);

        if (position > NEAR || (position == NEAR && touches(walk, &children[i])))
            return true;
    }
    return false;
}

static const char *visit(const struct walk *walk, const struct trixel *trixel)
{
    enum position position = position_of(walk->region, trixel, walk->level);
    const char *fault = NULL;

    if (position != INSIDE && position != OUTSIDE && trixel->level < walk->level) {
        struct trixel children[CHILDREN];

        trixel_divide(trixel, children);
        for (size_t i = 0; !fault && i < CHILDREN; i++)
            fault = visit(walk, &children[i]);
        return fault;
    }

    if (position == OUTSIDE || (position == NEAR && !touches(walk, trixel)))
        return NULL;
    if (position == INSIDE && walk->inner)
        fault = intervals_append(walk->inner, trixel_interval(trixel));
    return fault ? fault : intervals_append(walk->outer, trixel_interval(trixel));
}

static const char *visit_faces(const struct walk *walk)
{
    const char *fault = NULL;

    for (int face = 0; !fault && face < FACES; face++) {
        struct trixel trixel = trixel_face(face);
        fault = visit(walk, &trixel);
    }
    return fault;
}

const char *cover_roughly(const struct region *region, shore_stare_set *inner, shore_stare_set *outer)
{
    struct walk walk = {region, SUREST_LEVEL, .inner = inner, .outer = outer};

    while (walk.level > 0 && ldexp(region->perimeter, walk.level) > ROUGH_EDGE)
        walk.level--;
    return visit_faces(&walk);
}

bool cover_has(const struct region *region, int64_t index)
{
    struct trixel trixel = trixel_around(index, SUREST_LEVEL);

    return position_of(region, &trixel, SUREST_LEVEL) != OUTSIDE;
}

const char *shore_stare_cover(const char *shape, const double *numbers, size_t count, int level, shore_stare_set *cover)
{
    struct region *region = NULL;

    *cover = (shore_stare_set){0};
    const char *fault = level < 0 || level > FINEST_LEVEL ? BAD_LEVEL : region_make(shape, numbers, count, &region);
    if (fault)
        return fault;

    fault = ldexp(region->perimeter, level) > LONGEST_EDGE
                ? "over a million trixels of this level lie on the edge of the region; take a lower one"
                : visit_faces(&(struct walk){region, level, CLOSER_LOOK, .outer = cover});
    if (fault)
        shore_stare_release(cover);
    free(region);
    return fault;
}
