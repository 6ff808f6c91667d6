/* A function, together with all that a step gives it. */
#ifndef SHORE_STENCIL_APPLICATION_H
#define SHORE_STENCIL_APPLICATION_H

#include "function.h"

/* Operands start at multiples of this, for vectors. */
enum {
    ALIGNMENT = 64
};

/* What lies beyond an end of an axis, as numpy.pad names it. */
enum boundary {
    BOUNDARY_EDGE,
    BOUNDARY_REFLECT,
    BOUNDARY_SYMMETRIC,
    BOUNDARY_WRAP,
    BOUNDARY_CONSTANT,
    BOUNDARIES
};

struct operand {
    const shore_source *source; /* of an input or a table, with the datatype that the function takes */
    shore_element constant;     /* of an input, if a boundary needs it */
};

struct application {
    const shore_host *host;
    const shore_core *core;
    struct function *function;
    const shore_source *input; /* the step's own */
    uint32_t axes;
    uint64_t ghost[SHORE_COLUMN_AXES];
    enum boundary boundaries[SHORE_COLUMN_AXES];
    size_t operand_count;
    struct operand operands[SHORE_STENCIL_OPERANDS];
    size_t input_size; /* of one element of each input */
    bool serial;       /* as one of the inputs is */

    struct request request; /* what all blocks have in common */
    pthread_mutex_t mutex;
    bool preloaded;
};

/* Makes one in the task's arena. */
shore_status application_open(struct settings *settings, shore_task *task, json_t *step, const shore_source *input,
                              struct application **application);

/* Reads the tables into the workers' memory, unless that has been done. Any thread may ask. */
shore_status application_preload(struct application *application);

static inline int64_t role_of(const struct application *application, size_t operand)
{
    return application->request.block.operands[operand].role;
}

static inline bool has_ghosts(const struct application *application)
{
    bool found = false;

    for (uint32_t axis = 0; axis < application->axes; axis++)
        found |= application->ghost[axis] > 0;
    return found;
}

#endif
