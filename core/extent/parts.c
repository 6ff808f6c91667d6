/* Goes through a run and a box of a view in parts of bounded size. */
#include "parts.h"

#include <sys/param.h>

#include "narrow.h"

/* For strings and bytes, the largest mean among the extents. */
static uint64_t element_size_of(shore_datatype datatype, const struct narrowing *narrowing)
{
    uint64_t size = shore_datatype_size(datatype);

    if (size > 0)
        return size;
    for (size_t i = 0; i < narrowing->count; i++) {
        const shore_extent *extent = narrowing->reaching[i]->extent;
        size = MAX(size, extent->size / (extent->rows * shore_box_elements(extent->box, extent->ndim)));
    }
    return MAX(size, sizeof(uint64_t));
}

shore_status parts_visit(const shore_view *view, shore_run run, const shore_range *box, uint64_t most_bytes,
                         part_visitor *visit, void *context)
{
    AUTO_NARROWING narrowing;
    const shore_layout *layout = &view->column.layout;

    shore_status status = narrow_begin(&narrowing, view, run);
    uint64_t element_size = element_size_of(layout->datatype, &narrowing);
    struct split split = split_rows(run.rows, box, layout->ndim, MAX(most_bytes / element_size, 1), 1);

    for (size_t i = 0; status == SHORE_OK && i < split.parts; i++) {
        struct part part = split_part(&split, i);
        shore_range part_box[SHORE_MAX_DIMS];

        part_select(&part, box, layout->ndim, part_box);
        status = narrow_to(&narrowing, (shore_run){run.row + part.run.row, part.run.rows});
        if (status == SHORE_OK)
            status = visit(context, &part, &narrowing.view, part_box, part.elements * element_size);
    }
    return status;
}
