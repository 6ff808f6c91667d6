/* Gives a source other labels. A source is the start of a larger struct, and so cannot simply be copied. */
#include "labels.h"

#include "../arena.h"

struct relabelled {
    shore_source source; /* first */
    const shore_source *input;
};

static shore_status read_input(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    const shore_source *input = ((const struct relabelled *)source)->input;

    return input->read(input, region, cells);
}

shore_source *labels_renew(shore_task *task, const shore_source *source)
{
    struct relabelled relabelled = {*source, source};

    relabelled.source.read = read_input;
    return arena_duplicate(task->arena, &relabelled, sizeof relabelled);
}
