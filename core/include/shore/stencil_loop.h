/* The loop into which <shore/stencil.h> inlines a function. Nothing here is for a function's author.
 *
 * With SHORE_STENCIL_DEVICE, the preprocessor makes a kernel in OpenCL C of the same function.
 */
#ifndef SHORE_STENCIL_LOOP_H
#define SHORE_STENCIL_LOOP_H

#ifdef SHORE_STENCIL_DEVICE
#pragma OPENCL FP_CONTRACT OFF
typedef char int8_t;
typedef uchar uint8_t;
typedef short int16_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;
#define SHORE_GLOBAL_ __global
#define SHORE_PRIVATE_ __private
#define SHORE_CONSTANT_ __constant
#define SHORE_REQUIRE_(condition, message) (void)0
#else
#include <stdbool.h>
#include <tgmath.h>
#undef I /* which is a current or an intensity too often; _Complex_I stays */
#define SHORE_GLOBAL_
#define SHORE_PRIVATE_
#define SHORE_CONSTANT_ const
#define SHORE_REQUIRE_(condition, message) __extension__({ _Static_assert(condition, message); })
#endif

#include <shore/stencil_abi.h>

#define SHORE_INLINE_ static inline __attribute__((always_inline))

/* A list starts with a 0 that does not count, since C has no empty one. */
#define SHORE_LIST_(...) ((SHORE_PRIVATE_ const int64_t[]){0, __VA_ARGS__})
#define SHORE_COUNT_(...) ((int)(sizeof SHORE_LIST_(__VA_ARGS__) / sizeof(int64_t)) - 1)

#define SHORE_OPERAND_(name) shore_here->block->operands[shore_number_##name]
#define SHORE_ELEMENT_(name, memory, place) \
    ((SHORE_GLOBAL_ const shore_type_##name *)(shore_here->memory + SHORE_OPERAND_(name).offset))[place]
#define SHORE_EXPECT_(name, role, word) SHORE_REQUIRE_(shore_role_##name == (int)(role), #name " is no " word)

/* An element of a block. The compiler takes it apart, and keeps what does not change out of the loop along a line. */
typedef struct {
    SHORE_GLOBAL_ const shore_stencil_block *block;
    SHORE_GLOBAL_ const char *windows;
    SHORE_GLOBAL_ const char *tables;
    int64_t line;  /* a run along the last axis */
    int64_t first; /* where the line starts in a window */
    int64_t along;
    uint64_t faults;
} shore_point_;

enum {
    SHORE_FIRST_OPERAND_ = __COUNTER__ + 1,
    SHORE_LONG_LINE_ = 256
};

SHORE_INLINE_ int64_t shore_line_length_(const shore_point_ *point)
{
    return point->block->count[point->block->axes - 1];
}

SHORE_INLINE_ void shore_enter_line_(shore_point_ *point, int64_t line)
{
    SHORE_GLOBAL_ const shore_stencil_block *block = point->block;

    point->line = line;
    point->first = block->ghost[block->axes - 1];
    for (int64_t axis = block->axes - 2; axis > 0; line /= block->count[axis--])
        point->first += (line % block->count[axis] + block->ghost[axis]) * block->stride[axis];
    if (block->axes > 1)
        point->first += (line + block->ghost[0]) * block->stride[0];
}

/* The check vanishes where the compiler knows the index, and does not keep the loop from being vectorized. */
SHORE_INLINE_ int64_t shore_within_(shore_point_ *point, int fault, int64_t index, int64_t length)
{
    bool outside = (uint64_t)index >= (uint64_t)length;

    point->faults |= (uint64_t)outside << fault;
    return outside ? 0 : index;
}

SHORE_INLINE_ int64_t shore_near_(shore_point_ *point, int operand, SHORE_CONSTANT_ int64_t *ghost,
                                  const int64_t *offsets, int count)
{
    int64_t place = point->first + point->along;

    for (int i = 1; i <= count; i++) {
        int64_t offset = shore_within_(point, operand, offsets[i] + ghost[i], 2 * ghost[i] + 1) - ghost[i];
        place += i == count ? offset : offset * point->block->stride[point->block->axes - 1 - count + i];
    }
    return place;
}

SHORE_INLINE_ int64_t shore_find_(shore_point_ *point, int operand, const int64_t *indices, int count)
{
    int64_t place = 0;

    for (int axis = 0; axis < count; axis++) {
        int64_t length = point->block->operands[operand].shape[axis];
        place = place * length + shore_within_(point, operand, indices[1 + axis], length);
    }
    return place;
}

SHORE_INLINE_ int64_t shore_index_(shore_point_ *point, int64_t axis)
{
    SHORE_GLOBAL_ const shore_stencil_block *block = point->block;
    int64_t line = point->line;

    axis = shore_within_(point, SHORE_STENCIL_AXIS_FAULT, axis < 0 ? axis + block->axes : axis, block->axes);
    for (int64_t inner = block->axes - 2; inner > axis; inner--)
        line /= block->count[inner];
    return block->start[axis] + (axis == block->axes - 1 ? point->along : line % block->count[axis]);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a type takes none */

#define SHORE_NAME_(type, name, role, axes)                       \
    typedef type shore_type_##name;                               \
    enum {                                                        \
        shore_number_##name = __COUNTER__ - SHORE_FIRST_OPERAND_, \
        shore_role_##name = (role),                               \
        shore_axes_##name = (axes)                                \
    }

#ifdef SHORE_STENCIL_DEVICE

#define SHORE_DECLARE_(type, name, role, axes, ghost) SHORE_NAME_(type, name, role, axes)

#define SHORE_STENCIL_(type)                                                                                   \
    SHORE_INLINE_ type shore_body_(shore_point_ *shore_here);                                                  \
    __kernel void shore_stencil(__global const shore_stencil_block *block, __global const char *windows,       \
                                __global const char *tables, __global type *result, __global uint64_t *faults) \
    {                                                                                                          \
        shore_point_ point = {block, windows, tables, 0, 0, get_global_id(0), 0};                              \
                                                                                                               \
        shore_enter_line_(&point, get_global_id(1));                                                           \
        if (point.along < shore_line_length_(&point))                                                          \
            result[point.line * shore_line_length_(&point) + point.along] = shore_body_(&point);               \
        if (point.faults)                                                                                      \
            *faults = point.faults;                                                                            \
    }                                                                                                          \
    SHORE_INLINE_ type shore_body_(shore_point_ *shore_here)

#define SHORE_REDUCTION_(combination, count) _Pragma("GCC error \"a reduction does not run on a device\"")

#else

extern __attribute__((visibility("default"))) shore_stencil_function shore_stencil;

/* The loader chooses the widest vectors that the processor has. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(SHORE_STENCIL_PORTABLE)
#define SHORE_CLONED_ __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define SHORE_CLONED_
#endif

/* clang-format off */
#define SHORE_DATATYPE_(type)                                                                                   \
    _Generic((type)0, bool: SHORE_BOOL, int8_t: SHORE_INT8, uint8_t: SHORE_UINT8, int16_t: SHORE_INT16,         \
             uint16_t: SHORE_UINT16, int32_t: SHORE_INT32, uint32_t: SHORE_UINT32, int64_t: SHORE_INT64,        \
             uint64_t: SHORE_UINT64, float: SHORE_FLOAT32, double: SHORE_FLOAT64,                               \
             float _Complex: SHORE_COMPLEX64, double _Complex: SHORE_COMPLEX128)
/* clang-format on */

SHORE_INLINE_ void shore_declare_(int operand, shore_stencil_declaration declaration, const int64_t *ghost)
{
    for (int64_t axis = 0; ghost && axis < declaration.axes; axis++)
        declaration.ghost[axis] = ghost[1 + axis];
    shore_stencil.signature.operands[operand] = declaration;
    shore_stencil.signature.operand_count++;
}

#define SHORE_DECLARE_(type, name, role, axes, ghost)                                                        \
    SHORE_NAME_(type, name, role, axes);                                                                     \
    __attribute__((constructor)) static void shore_declare_##name(void)                                      \
    {                                                                                                        \
        shore_declare_(shore_number_##name,                                                                  \
                       (shore_stencil_declaration){#name, role, SHORE_DATATYPE_(type), axes, {0}}, ghost);   \
    }                                                                                                        \
    _Static_assert(shore_number_##name < (int)SHORE_STENCIL_OPERANDS, "a function has at most 32 operands"); \
    _Static_assert((axes) <= SHORE_STENCIL_AXES, "an array has at most 17 axes");                            \
    _Static_assert(sizeof #name <= SHORE_STENCIL_NAME_SIZE, "a name has at most 63 characters")

SHORE_INLINE_ int64_t shore_count_lines_(const shore_stencil_block *block)
{
    int64_t lines = 1;

    for (int64_t axis = 0; axis + 1 < block->axes; axis++)
        lines *= block->count[axis];
    return lines;
}

/* With a ghost zone on the rows, long lines are taken down the rows first, so that each is still in the cache. */
SHORE_INLINE_ int64_t shore_choose_leap_(const shore_stencil_block *block, int64_t lines)
{
    bool is_deep = block->axes > 2 && block->ghost[0] > 0;

    return is_deep && block->count[block->axes - 1] >= SHORE_LONG_LINE_ ? lines / block->count[0] : 1;
}

/* Exports a function that does `prologue`, and then `statement` for each `point`. */
#define SHORE_LOOP_(type, combination, totals, prologue, statement)                                                   \
    SHORE_CLONED_ static uint64_t shore_run_(const shore_stencil_block *restrict block, const char *restrict windows, \
                                             const char *restrict tables, void *restrict memory)                      \
    {                                                                                                                 \
        shore_point_ point = {block, windows, tables, 0, 0, 0, 0};                                                    \
        int64_t lines = shore_count_lines_(block);                                                                    \
        int64_t length = shore_line_length_(&point);                                                                  \
        int64_t leap = shore_choose_leap_(block, lines);                                                              \
        type *result = memory;                                                                                        \
                                                                                                                      \
        prologue;                                                                                                     \
        for (int64_t first = 0; first < leap; first++) {                                                              \
            for (int64_t line = first; line < lines; line += leap) {                                                  \
                shore_enter_line_(&point, line);                                                                      \
                for (point.along = 0; point.along < length; point.along++)                                            \
                    statement;                                                                                        \
            }                                                                                                         \
        }                                                                                                             \
        return point.faults;                                                                                          \
    }                                                                                                                 \
    shore_stencil_function shore_stencil = {                                                                          \
        .signature = {SHORE_STENCIL_ABI, SHORE_DATATYPE_(type), combination, totals, .operand_count = 0},             \
        .run = shore_run_}

#define SHORE_STENCIL_(type)                                                                     \
    SHORE_INLINE_ type shore_body_(shore_point_ *shore_here);                                    \
    SHORE_LOOP_(type, 0, 0, (void)0, result[line * length + point.along] = shore_body_(&point)); \
    SHORE_INLINE_ type shore_body_(__attribute__((unused)) shore_point_ *shore_here)

SHORE_INLINE_ void shore_clear_totals_(double *totals, int64_t count, int combination)
{
    double start = combination == SHORE_MIN ? INFINITY : 0;

    for (int64_t i = 0; i < count; i++)
        totals[i] = combination == SHORE_MAX ? -INFINITY : start;
}

#define SHORE_REDUCTION_(combination, count)                                                 \
    static const int64_t shore_total_count = (count);                                        \
    SHORE_INLINE_ void shore_body_(shore_point_ *shore_here, double *shore_totals);          \
    SHORE_LOOP_(double, combination, count, shore_clear_totals_(result, count, combination), \
                shore_body_(&point, result));                                                \
    SHORE_INLINE_ void shore_body_(shore_point_ *shore_here, double *shore_totals)

#endif

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
