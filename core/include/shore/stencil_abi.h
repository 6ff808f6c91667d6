/* What a built function and the store know of each other. A function's author needs only <shore/stencil.h>.
 *
 * Any change here needs a new SHORE_STENCIL_ABI. Fields have 64 bits, so that C, OpenCL C and NumPy lay them out alike.
 */
#ifndef SHORE_STENCIL_ABI_H
#define SHORE_STENCIL_ABI_H

#ifndef SHORE_STENCIL_DEVICE
#include <shore/types.h>
#endif

#define SHORE_STENCIL_ABI 1

enum {
    SHORE_STENCIL_AXES = 17, /* rows, and those of a cell */
    SHORE_STENCIL_OPERANDS = 32,
    SHORE_STENCIL_NAME_SIZE = 64
};

/* How the totals of a reduction's parts become one. */
enum {
    SHORE_SUM = 1,
    SHORE_MEAN, /* their sum, divided by the number of elements */
    SHORE_MIN,
    SHORE_MAX
};

enum {
    SHORE_STENCIL_INPUT = 1,
    SHORE_STENCIL_TABLE,
    SHORE_STENCIL_PARAMETER
};

/* Bits of a block's faults. Each lower one says that an operand was read out of bounds. */
enum {
    SHORE_STENCIL_TOTAL_FAULT = SHORE_STENCIL_OPERANDS,
    SHORE_STENCIL_AXIS_FAULT
};

typedef struct {
    char name[SHORE_STENCIL_NAME_SIZE];
    int64_t role;     /* in a signature, 0 leaves this to the step */
    int64_t datatype; /* and this to the column */
    int64_t axes;     /* of a table, if that is not 0; or of an input's ghost zone, which are the last */
    int64_t ghost[SHORE_STENCIL_AXES];
} shore_stencil_declaration;

typedef struct {
    int64_t abi;
    int64_t datatype;    /* of the result */
    int64_t combination; /* 0 unless it is a reduction */
    int64_t totals;
    int64_t operand_count;
    shore_stencil_declaration operands[SHORE_STENCIL_OPERANDS];
} shore_stencil_signature;

typedef struct {
    int64_t role;
    int64_t datatype;
    int64_t offset; /* in bytes, among the windows or among the tables */
    int64_t axes;   /* of a table */
    int64_t shape[SHORE_STENCIL_AXES];
    double number; /* of a parameter */
} shore_stencil_operand;

/* A box of the array. Each input has a window in C order, which is the box with the ghost zone on all sides. */
typedef struct {
    int64_t axes;
    int64_t start[SHORE_STENCIL_AXES];
    int64_t count[SHORE_STENCIL_AXES];
    int64_t ghost[SHORE_STENCIL_AXES];
    int64_t stride[SHORE_STENCIL_AXES]; /* of a window, in elements; its lines may be padded */
    shore_stencil_operand operands[SHORE_STENCIL_OPERANDS];
} shore_stencil_block;

#ifndef SHORE_STENCIL_DEVICE
/* Exported as `shore_stencil`. One that is built for devices also exports its source in OpenCL C, as the string
 * `shore_stencil_source`. */
typedef struct {
    shore_stencil_signature signature;
    /* Fills the result with the block's elements or its totals. Returns its faults. */
    uint64_t (*run)(const shore_stencil_block *block, const char *windows, const char *tables, void *result);
} shore_stencil_function;
#endif

#endif
