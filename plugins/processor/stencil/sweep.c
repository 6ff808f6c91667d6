/* Applies a function to a region. A thread fills the windows of a block, and then sleeps while its worker runs. */
#include "sweep.h"

#include <sys/param.h>

#include "pillars.h"
#include "window.h"

#define LARGEST_PILLAR SHORE_MIB(32)

enum {
    PILLARS_PER_THREAD = 2
};

struct sweep {
    struct application *application;
    const shore_range *region;
    block_visitor *visit;
    void *context;
    uint64_t sides[SHORE_COLUMN_AXES];
};

/* One thread's way down a pillar. */
struct descent {
    const struct sweep *sweep;
    struct worker *worker;
    struct request request;
    shore_range box[SHORE_COLUMN_AXES]; /* of the block that the windows hold; at first with no rows */
};

/* Lays out the area for blocks of up to so many rows, and returns its size. The result's room is also the scratch. */
static size_t lay_out(struct descent *descent, const shore_range *pillar, uint64_t rows)
{
    const struct application *application = descent->sweep->application;
    const shore_stencil_signature *signature = &application->function->signature;
    shore_stencil_block *block = &descent->request.block;
    int64_t widest = (int64_t)shore_datatype_size((shore_datatype)signature->datatype);
    int64_t elements = 1;

    block->axes = application->axes;
    for (uint32_t axis = application->axes; axis-- > 0;) {
        uint64_t reach = reach_of(axis > 0 ? pillar[axis] : (shore_range){0, rows, pillar->step});

        descent->box[axis] = (shore_range){pillar[axis].start, axis > 0 ? reach : 0, 1};
        block->start[axis] = (int64_t)pillar[axis].start;
        block->count[axis] = (int64_t)reach;
        block->ghost[axis] = (int64_t)application->ghost[axis];
        block->stride[axis] = elements;
        elements *= block->count[axis] + 2 * block->ghost[axis];
    }

    for (size_t i = 0; i < application->operand_count; i++) {
        if (role_of(application, i) != SHORE_STENCIL_INPUT)
            continue;
        int64_t size = (int64_t)application->operands[i].source->element_size;
        block->operands[i].offset = descent->request.result_offset;
        descent->request.result_offset += roundup(elements * size, ALIGNMENT);
        widest = MAX(widest, size);
    }
    return (size_t)(descent->request.result_offset + MAX(elements, signature->totals) * widest);
}

/* Moves the windows down to these rows. */
static shore_status slide(struct descent *descent, shore_range rows)
{
    const struct application *application = descent->sweep->application;
    shore_stencil_block *block = &descent->request.block;
    char *area = descent->worker->child.area;
    int64_t moved = (int64_t)(rows.start - descent->box->start);
    int64_t kept = descent->box->count > 0 ? MAX((int64_t)descent->box->count + 2 * block->ghost[0] - moved, 0) : 0;
    shore_status status = SHORE_OK;

    descent->box[0] = (shore_range){rows.start, reach_of(rows), 1};
    block->start[0] = (int64_t)rows.start;
    block->count[0] = (int64_t)reach_of(rows);
    for (size_t i = 0; status == SHORE_OK && i < application->operand_count; i++) {
        if (role_of(application, i) != SHORE_STENCIL_INPUT)
            continue;
        const struct operand *input = &application->operands[i];
        int64_t row_size = block->stride[0] * (int64_t)input->source->element_size;
        char *window = area + block->operands[i].offset;

        if (kept > 0)
            memmove(window, window + moved * row_size, (size_t)(kept * row_size));
        status = window_fill(application, input, block, kept, window, area + descent->request.result_offset);
    }
    return status;
}

static shore_status descend(struct descent *descent, const shore_range *pillar)
{
    const struct sweep *sweep = descent->sweep;
    const struct application *application = sweep->application;
    struct child *child = &descent->worker->child;
    uint64_t rows = pillars_block_rows(application, pillar);
    shore_range wanted[SHORE_COLUMN_AXES];

    memcpy(wanted, pillar, application->axes * sizeof *wanted);
    shore_status status = child_reserve(child, lay_out(descent, pillar, rows));
    for (uint64_t done = 0; status == SHORE_OK && done < pillar->count; done += rows) {
        wanted[0] = (shore_range){pillar->start + done * pillar->step, MIN(rows, pillar->count - done), pillar->step};
        status = slide(descent, wanted[0]);
        if (status == SHORE_OK)
            status = function_call(application->function, descent->worker, &descent->request);
        if (status == SHORE_OK)
            sweep->visit(sweep->context, wanted, descent->box, (char *)child->area + descent->request.result_offset);
    }
    return status;
}

/* Returns how many there are. */
static size_t find_pillar(const struct sweep *sweep, size_t index, shore_range *pillar)
{
    const struct application *application = sweep->application;
    size_t count = application->core->cut(sweep->region, application->axes, sweep->sides, 1, index, pillar);

    for (uint32_t axis = 0; axis < application->axes; axis++) {
        shore_range whole = sweep->region[axis];
        pillar[axis] = (shore_range){whole.start + pillar[axis].start * whole.step, pillar[axis].count, whole.step};
    }
    return count;
}

static shore_status sweep_pillar(void *context, size_t index)
{
    const struct sweep *sweep = context;
    struct function *function = sweep->application->function;
    struct descent descent = {sweep, .request = sweep->application->request};
    shore_range pillar[SHORE_COLUMN_AXES];

    find_pillar(sweep, index, pillar);
    shore_status status = function_take(function, &descent.worker);
    if (status != SHORE_OK)
        return status;
    status = descend(&descent, pillar);
    function_give_back(function, descent.worker, status);
    return status;
}

shore_status sweep_region(struct application *application, const shore_range *region, block_visitor *visit,
                          void *context)
{
    const shore_core *core = application->core;
    struct sweep sweep = {application, region, visit, context};
    unsigned width = application->serial ? 1 : core->width(core);
    uint64_t share =
        width > 1 ? shore_box_elements(region, application->axes) / width / PILLARS_PER_THREAD : UINT64_MAX;
    shore_range first[SHORE_COLUMN_AXES];

    shore_status status = application_preload(application);
    if (status != SHORE_OK)
        return status;

    pillars_choose(application, region, MIN(share, LARGEST_PILLAR / application->input_size), sweep.sides);
    size_t count = find_pillar(&sweep, 0, first);
    if (!application->serial)
        return core->share(core, count, sweep_pillar, &sweep);
    for (size_t i = 0; status == SHORE_OK && i < count; i++)
        status = sweep_pillar(&sweep, i);
    return status;
}
