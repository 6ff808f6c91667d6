/* Applies a function to a region. A thread fills the windows of a block, and then sleeps while its worker runs. */
#include "sweep.h"

#include <sys/param.h>

#include "pillars.h"
#include "window.h"

#define LARGEST_PILLAR SHORE_MIB(32)

enum {
    PILLARS_PER_THREAD = 2,
    VECTOR = 16,           /* elements */
    SHORTEST_ALIGNED = 128 /* of a window's lines, which are then padded to whole vectors */
};

struct sweep {
    struct application *application;
    const shore_range *region;
    block_visitor *visit;
    void *context;
    struct pillars pillars;
};

/* One thread's way down a pillar. */
struct descent {
    const struct sweep *sweep;
    struct worker *worker;
    struct request request;
    shore_range box[SHORE_COLUMN_AXES]; /* of the block that the windows hold; at first empty */
};

/* Lays out the area for a pillar's blocks, and returns its size. The result's room is also the scratch.
 * A line is aligned where its ghost zone ends. */
static size_t lay_out(struct descent *descent, const shore_range *pillar)
{
    const struct application *application = descent->sweep->application;
    const shore_stencil_signature *signature = &application->function->signature;
    shore_stencil_block *block = &descent->request.block;
    int64_t widest = (int64_t)shore_datatype_size((shore_datatype)signature->datatype);
    const struct pillars *pillars = &descent->sweep->pillars;
    uint32_t last = application->axes - 1;
    int64_t elements = 1;

    block->axes = application->axes;
    for (uint32_t axis = application->axes; axis-- > 0;) {
        shore_range side = pillar[axis];

        side.count = axis == pillars->lead ? MIN(side.count, pillars->height) : side.count;
        descent->box[axis] = (shore_range){side.start, axis == pillars->lead ? 0 : reach_of(side), 1};
        block->start[axis] = (int64_t)side.start;
        block->count[axis] = (int64_t)reach_of(side);
        block->ghost[axis] = (int64_t)application->ghost[axis];
        block->stride[axis] = elements;
        elements *= block->count[axis] + 2 * block->ghost[axis];
        if (axis == last && axis > pillars->lead && block->ghost[axis] > 0 && elements >= SHORTEST_ALIGNED)
            elements = roundup(elements, VECTOR);
    }

    for (size_t i = 0; i < application->operand_count; i++) {
        if (role_of(application, i) != SHORE_STENCIL_INPUT)
            continue;
        int64_t size = (int64_t)application->operands[i].source->element_size;
        int64_t ghost = block->ghost[last] * size;

        block->operands[i].offset = roundup(descent->request.result_offset + ghost, ALIGNMENT) - ghost;
        descent->request.result_offset = roundup(block->operands[i].offset + elements * size, ALIGNMENT);
        widest = MAX(widest, size);
    }
    return (size_t)(descent->request.result_offset + MAX(elements, signature->totals) * widest);
}

/* Moves the windows down to these indices of the leading axis. */
static shore_status slide(struct descent *descent, shore_range along)
{
    const struct application *application = descent->sweep->application;
    shore_stencil_block *block = &descent->request.block;
    uint32_t lead = descent->sweep->pillars.lead;
    shore_range *held = &descent->box[lead];
    char *area = descent->worker->child.area;
    int64_t moved = (int64_t)(along.start - held->start);
    int64_t kept = held->count > 0 ? MAX((int64_t)held->count + 2 * block->ghost[lead] - moved, 0) : 0;
    shore_status status = SHORE_OK;

    *held = (shore_range){along.start, reach_of(along), 1};
    block->start[lead] = (int64_t)held->start;
    block->count[lead] = (int64_t)held->count;
    for (size_t i = 0; status == SHORE_OK && i < application->operand_count; i++) {
        if (role_of(application, i) != SHORE_STENCIL_INPUT)
            continue;

        struct window window = {&application->operands[i],
                                block,
                                lead,
                                kept,
                                area + block->operands[i].offset,
                                area + descent->request.result_offset};
        int64_t slab_size = block->stride[lead] * (int64_t)window.input->source->element_size;
        if (kept > 0)
            memmove(window.data, window.data + moved * slab_size, (size_t)(kept * slab_size));
        status = window_fill(application, &window);
    }
    return status;
}

static shore_status descend(struct descent *descent, const shore_range *pillar)
{
    const struct sweep *sweep = descent->sweep;
    const struct application *application = sweep->application;
    struct child *child = &descent->worker->child;
    uint32_t lead = sweep->pillars.lead;
    shore_range wanted[SHORE_COLUMN_AXES];

    memcpy(wanted, pillar, application->axes * sizeof *wanted);
    shore_status status = child_reserve(child, lay_out(descent, pillar));
    for (uint64_t done = 0; status == SHORE_OK && done < pillar[lead].count; done += wanted[lead].count) {
        wanted[lead] = pillars_next_block(application, &sweep->pillars, pillar[lead], done);
        status = slide(descent, wanted[lead]);
        if (status == SHORE_OK)
            status = function_call(application->function, descent->worker, &descent->request);
        if (status == SHORE_OK)
            sweep->visit(sweep->context, wanted, descent->box, (char *)child->area + descent->request.result_offset);
    }
    return status;
}

static shore_status sweep_pillar(void *context, size_t index)
{
    const struct sweep *sweep = context;
    struct function *function = sweep->application->function;
    struct descent descent = {sweep, .request = sweep->application->request};
    shore_range pillar[SHORE_COLUMN_AXES];

    pillars_find(sweep->application, &sweep->pillars, sweep->region, index, pillar);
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

    sweep.pillars = pillars_choose(application, region, MIN(share, LARGEST_PILLAR / application->input_size));
    size_t count = pillars_find(application, &sweep.pillars, region, 0, first);
    if (!application->serial)
        return core->share(core, count, sweep_pillar, &sweep);
    for (size_t i = 0; status == SHORE_OK && i < count; i++)
        status = sweep_pillar(&sweep, i);
    return status;
}
