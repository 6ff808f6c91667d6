/* Cuts an array into boxes that fit in memory, and visits them. */
#ifndef SHORE_COMMAND_ARRAY_BOXES_H
#define SHORE_COMMAND_ARRAY_BOXES_H

#include <shore/format.h>

/* The memory that one box may take. */
enum {
    BOX_BYTES = 16 << 20
};

/* The memory for a string: an offset, and a guess at the length. A box whose strings are longer is cut further. */
enum {
    TEXT_COST = 32
};

struct boxes {
    const char *name; /* for the progress line; NULL for none */
    shore_box whole;
    const uint64_t *tile; /* as in a shore_dataset, or NULL */
    size_t record_size;
    size_t record_cost; /* the memory that a record takes on its way, at least its size */
    /* May return SHORE_TOO_SMALL for more than one record, to have the box cut further. */
    shore_status (*visit)(void *context, const shore_box *box);
    void *context;
};

/* The most records in one box. */
uint64_t boxes_limit(const struct boxes *boxes);

/* Visits nothing if the array is empty. Without a tile, the boxes follow each other in C order. */
shore_status boxes_visit(const struct boxes *boxes);

/* All of a dataset: a scalar is one row, and a null dataset none. */
shore_box box_of_dataset(const shore_dataset *dataset);

static inline uint64_t box_records(const shore_box *box)
{
    return shore_product(box->count, box->rank);
}

/* The most that its strings or bytes may take before it is cut further; 0, for no limit, if it cannot be. */
static inline size_t box_text_limit(const shore_box *box)
{
    return box_records(box) > 1 ? BOX_BYTES : 0;
}

#endif
