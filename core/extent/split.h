/* Cuts rows of a box into parts of about equal size, each contiguous in memory: runs of rows or, where one row is too
 * large, boxes of one row. */
#ifndef SHORE_CORE_EXTENT_SPLIT_H
#define SHORE_CORE_EXTENT_SPLIT_H

#include <shore/extent.h>

/* No extent of fixed-size elements is larger, so one that is half hidden wastes little, and rewriting it takes little
 * memory. */
#define LARGEST_EXTENT SHORE_MIB(8)

struct split {
    size_t parts;
    uint32_t ndim;
    uint64_t counts[1 + SHORE_MAX_DIMS]; /* rows first */
    uint32_t axis;                       /* the one that is cut; a part has one index of each axis before it */
    uint64_t cuts;                       /* parts along that axis */
    uint64_t inner;                      /* elements in one index of that axis */
};

struct part {
    shore_run run;
    shore_range positions[SHORE_MAX_DIMS]; /* within the box */
    uint64_t first_element;
    uint64_t elements;
};

/* There must be at least one element. No part has more than `most_elements`, which is at least 1. If `lanes` threads
 * are to share the parts, their number is rounded up to suit them. */
struct split split_rows(uint64_t rows, const shore_range *box, uint32_t ndim, uint64_t most_elements, unsigned lanes);

struct part split_part(const struct split *split, size_t index);

/* The part's own box, as indices of the cell in which `box` lies. */
void part_select(const struct part *part, const shore_range *box, uint32_t ndim, shore_range *selected);

#endif
