/* Reads cells a bounded part at a time. */
#include "scan.h"

#include <sys/param.h>

#include "../arena.h"
#include "../extent/box.h"
#include "../extent/split.h"
#include "excerpt.h"
#include "fetch.h"

shore_status scan_cells(const shore_core *core, const shore_excerpt *excerpt, shore_cells_visitor *visit, void *context)
{
    AUTO_ARENA arena = {0};
    uint32_t axes = 1 + excerpt->view->column.layout.ndim;
    shore_range region[SHORE_COLUMN_AXES];
    const shore_source *source;

    shore_status status = excerpt_open(core, &arena, excerpt, &source);
    if (status != SHORE_OK)
        return status;
    region_make(excerpt->chosen ? (shore_range){0, source->rows, 1} : excerpt->rows, excerpt->box, axes - 1, region);
    if (shore_box_elements(region, axes) == 0)
        return SHORE_OK;

    struct split split = split_region(region, axes, NULL, MAX(LARGEST_EXTENT / source->element_size, 1), 1);
    for (size_t i = 0; status == SHORE_OK && i < split.parts; i++) {
        struct part part = split_part(&split, i);
        shore_view shown = *excerpt->view;
        shore_cells cells = {0};

        shown.run = range_span(part.region[0]);
        status = fetch_region(store_of(core), source, part.positions, &cells);
        if (status == SHORE_OK)
            status = visit(context, &shown, part.region + 1, &cells);
        free(cells.data);
        free(cells.offsets);
    }
    return status;
}
