/* A function of your own, which the step `stencil` applies to each element of a column. See docs/functions.md.
 *
 *     #include <shore/stencil.h>
 *
 *     SHORE_INPUT(float, height, 1);
 *
 *     SHORE_STENCIL(float)
 *     {
 *         return (SHORE_AT(height, 1) - SHORE_AT(height, -1)) / 2;
 *     }
 *
 * A file declares its operands, then has one SHORE_STENCIL or one SHORE_REDUCTION, and is built by `shore-stencil`.
 * Each thread runs it in a process of its own, so a static variable is that thread's state for as long as the step
 * lasts. Elements come in no fixed order, and some may come twice unless it is a reduction. An index that is out of
 * bounds fails the task. <stdint.h> and <tgmath.h> are included.
 */
#ifndef SHORE_STENCIL_H
#define SHORE_STENCIL_H

#include <shore/stencil_loop.h>

/* Declarations. A type is bool, an integer of 8 to 64 bits, float or double, or a complex one of those two. */

/* An array with the shape of the result. The first is the step's own input, and its `with` names the others. The
 * numbers that may follow are the ghost zone: how far the function reads to both sides on each of the last axes. */
#define SHORE_INPUT(type, name, ...)                                        \
    static SHORE_CONSTANT_ int64_t shore_ghost_##name[] = {0, __VA_ARGS__}; \
    SHORE_DECLARE_(type, name, SHORE_STENCIL_INPUT, SHORE_COUNT_(__VA_ARGS__), shore_ghost_##name)

/* An array with so many axes, rows included, that the step's `preload` names. All of it is in memory. */
#define SHORE_TABLE(type, name, axes) SHORE_DECLARE_(type, name, SHORE_STENCIL_TABLE, axes, 0)

/* A number that the step's `parameters` gives. */
#define SHORE_PARAMETER(name) SHORE_DECLARE_(double, name, SHORE_STENCIL_PARAMETER, 0, 0)

/* The function. Its body follows. */

/* It returns the result's element. */
#define SHORE_STENCIL(type) SHORE_STENCIL_(type)

/* It updates any of `count` totals, which start at zero, or at an infinity for SHORE_MIN and SHORE_MAX. */
#define SHORE_REDUCTION(combination, count) SHORE_REDUCTION_(combination, count)

/* Within the body. */

/* An input's element: here, or at an offset on each axis of its ghost zone. */
#define SHORE_AT(name, ...)                                                                                    \
    (SHORE_EXPECT_(name, SHORE_STENCIL_INPUT, "input"),                                                        \
     SHORE_REQUIRE_(SHORE_COUNT_(__VA_ARGS__) == 0 || SHORE_COUNT_(__VA_ARGS__) == shore_axes_##name,          \
                    #name " takes one offset for each axis of its ghost zone"),                                \
     SHORE_ELEMENT_(name, windows,                                                                             \
                    shore_near_(shore_here, shore_number_##name, shore_ghost_##name, SHORE_LIST_(__VA_ARGS__), \
                                SHORE_COUNT_(__VA_ARGS__))))

/* A table's element, with an index for each axis. */
#define SHORE_LOOKUP(name, ...)                                                                              \
    (SHORE_EXPECT_(name, SHORE_STENCIL_TABLE, "table"),                                                      \
     SHORE_REQUIRE_(SHORE_COUNT_(__VA_ARGS__) == shore_axes_##name, #name " takes one index for each axis"), \
     SHORE_ELEMENT_(name, tables,                                                                            \
                    shore_find_(shore_here, shore_number_##name, SHORE_LIST_(__VA_ARGS__), shore_axes_##name)))

/* The length of a table's axis. */
#define SHORE_LENGTH(name, axis)                        \
    (SHORE_EXPECT_(name, SHORE_STENCIL_TABLE, "table"), \
     SHORE_OPERAND_(name).shape[shore_within_(shore_here, shore_number_##name, axis, shore_axes_##name)])

/* A parameter's value, as a double. */
#define SHORE_GIVEN(name) (SHORE_EXPECT_(name, SHORE_STENCIL_PARAMETER, "parameter"), SHORE_OPERAND_(name).number)

/* The element's index on an axis of the step's input. Axis 0 is rows, and -1 the last. */
#define SHORE_INDEX(axis) shore_index_(shore_here, axis)

/* One of a reduction's totals: a double, which may be assigned to. */
#define SHORE_TOTAL(index) shore_totals[shore_within_(shore_here, SHORE_STENCIL_TOTAL_FAULT, index, shore_total_count)]

#endif
