/* A polygon whose edges are arcs of great circles. It need not be convex. */
#ifndef SHORE_STARE_POLYGON_H
#define SHORE_STARE_POLYGON_H

#include "region.h"

/* It is the smaller of the two parts into which the edges cut the sphere. */
const char *polygon_make(const double *numbers, size_t count, struct region **region);

#endif
