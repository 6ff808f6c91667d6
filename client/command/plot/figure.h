/* What `shore plot` hands to the module that draws. That is loaded on demand, since libgd needs many other libraries.
 */
#ifndef SHORE_COMMAND_PLOT_FIGURE_H
#define SHORE_COMMAND_PLOT_FIGURE_H

#include <math.h>
#include <shore/plugin.h>

enum {
    MAX_TICKS = 12,
    LABEL_SIZE = 96,

    /* The pixels around the frame. */
    MARGIN_LEFT = 96,
    MARGIN_RIGHT = 112,
    MARGIN_TOP = 40,
    MARGIN_BOTTOM = 56,
};

struct scale {
    char label[LABEL_SIZE];
    size_t count;
    struct {
        double place; /* from 0 at the left or the bottom, to 1 */
        double value;
    } ticks[MAX_TICKS];
};

/* The elements that fall on one point. Those that are missing or not finite do not count. */
struct bin {
    double sum;
    double least;
    double most;
    uint64_t count;
};

struct figure {
    char title[4 * LABEL_SIZE];
    int width; /* of the frame, in pixels */
    int height;
    bool is_series;
    size_t columns;
    size_t lines;           /* 1 for a series */
    const struct bin *bins; /* line by line, from the bottom left */
    double low;             /* the values at the ends of the colours, or of a series' axis */
    double high;
    struct scale across;
    struct scale up;
    struct scale values;
};

typedef struct {
    shore_plugin plugin;
    /* A file's bytes, which the caller frees; NULL if memory ran out. */
    void *(*draw)(const struct figure *figure, size_t *size);
} shore_drawing;

static inline double bin_mean(const struct bin *bin)
{
    return bin->count ? bin->sum / (double)bin->count : NAN;
}

#endif
