/* Bounds that one operand must keep for an expression to hold. Checking them in the operand's own width is several
 * times as fast as evaluating, which is then left only the neighbourhood of each value that passes. */
#ifndef SHORE_WHERE_SCREEN_H
#define SHORE_WHERE_SCREEN_H

#include "../expression/expression.h"

/* Values are passed over so many at a time. */
enum {
    SCREEN_GROUP = 32
};

struct screen {
    size_t (*pass_over)(const void *values, size_t first, size_t end, number low, number high); /* NULL for none */
    size_t operand;
    number low;
    number high;
};

struct screen screen_of(const struct expression *expression);

/* Passes over groups in which no value can be chosen, from `first` on, and returns where that ended. */
static inline size_t screen_skip(const struct screen *screen, const shore_cells *inputs, size_t first, size_t end)
{
    return screen->pass_over ? screen->pass_over(inputs[screen->operand].data, first, end, screen->low, screen->high)
                             : first;
}

#endif
