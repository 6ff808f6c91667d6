/* A part of the sphere: a box, a circle or a polygon. */
#ifndef SHORE_STARE_REGION_H
#define SHORE_STARE_REGION_H

#include <stddef.h>

#include "sphere.h"

/* It is the start of one block from malloc. */
struct region {
    /* How far a point lies within it, and below 0 outside. The edge is no nearer than this chord. */
    double (*depth)(const struct region *region, struct point point);
    double perimeter;
};

/* As shore_stare_cover takes them. */
const char *region_make(const char *shape, const double *numbers, size_t count, struct region **region);

#endif
