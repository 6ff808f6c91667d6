/* The source that a function makes, with an element for each of its input's. It keeps its input's `spread`, so that
 * each row is made at its fragment's daemon. */
#include "mapping.h"

#include "outflow.h"
#include "pillars.h"
#include "sweep.h"

/* Smaller regions would spend too much on their ghost zones. */
#define GRAIN_SIZE SHORE_MIB(1)

struct mapping {
    shore_source source; /* first */
    struct application *application;
};

struct target {
    const struct mapping *mapping;
    const shore_range *region;
    void *data;
};

static void place_block(void *context, const shore_range *wanted, const shore_range *box, const void *result)
{
    const struct target *target = context;
    const struct application *application = target->mapping->application;
    size_t size = target->mapping->source.element_size;

    if (!outflow_copy(application->axes, size, box, result, target->region, target->data))
        application->core->copy_part(application->axes, size, wanted, box, result, target->region, target->data);
}

static shore_status read_mapped(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    struct target target = {(const struct mapping *)source, region, cells->data};

    return sweep_region(target.mapping->application, region, place_block, &target);
}

static bool reads_other_inputs(const struct application *application)
{
    return application->input_size > application->operands[0].source->element_size;
}

shore_status mapping_open(shore_task *task, struct application *application, shore_source **output)
{
    struct mapping *mapping = task->host->allocate(task->arena, sizeof *mapping);
    shore_range whole[SHORE_COLUMN_AXES];

    if (!mapping)
        return SHORE_NO_MEMORY;
    *mapping = (struct mapping){*application->input, application};

    shore_source *source = &mapping->source;
    source->read = read_mapped;
    source->layout.datatype = (shore_datatype)application->function->signature.datatype;
    source->element_size = shore_datatype_size(source->layout.datatype);
    source->pointwise &= !has_ghosts(application) && !reads_other_inputs(application);
    source->serial = application->serial;
    source->parallel = !application->serial;

    shore_whole_region(source, whole);
    if (has_ghosts(application) && shore_box_elements(whole, application->axes) > 0) {
        struct pillars pillars = pillars_choose(application, whole, GRAIN_SIZE / application->input_size);
        memcpy(source->grain, pillars.sides, sizeof source->grain);
    }
    *output = source;
    return SHORE_OK;
}
