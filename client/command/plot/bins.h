/* Reduces a window, of any size, to one bin for each point of a figure. */
#ifndef SHORE_COMMAND_PLOT_BINS_H
#define SHORE_COMMAND_PLOT_BINS_H

#include "array/window.h"
#include "figure.h"

enum part {
    PART_ABS,
    PART_PHASE,
    PART_REAL,
    PART_IMAG,
};

/* An axis of the window as one of the figure. */
struct direction {
    int axis; /* -1 for none */
    bool is_reversed;
    size_t bins;
};

struct binning {
    const struct window *window;
    json_t *description; /* of the column, for its packing */
    enum part part;      /* of complex numbers */
    struct direction across;
    struct direction up;
    struct bin *bins; /* zeroed */
};

shore_status bins_fill(struct binning *binning);

/* Sets the range of a figure from its bins. An image leaves out the farthest values, or one star would darken all. */
shore_status bins_choose_range(struct figure *figure);

#endif
