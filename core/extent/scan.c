/* Reads cells a bounded part at a time. */
#include "scan.h"

#include "parts.h"
#include "read.h"

struct scanner {
    const shore_core *core;
    const shore_element *fill;
    shore_cells_visitor *visit;
    void *context;
};

static shore_status scan_part(void *context, const struct part *part, const shore_view *view, const shore_range *box,
                              uint64_t size)
{
    const struct scanner *scanner = context;
    shore_cells cells = {0};
    uint64_t bytes_read = 0;

    (void)part;
    (void)size;
    shore_status status = read_cells(scanner->core, view, view->run, box, scanner->fill, &cells, &bytes_read);
    if (status == SHORE_OK)
        status = scanner->visit(scanner->context, view, box, &cells);
    free(cells.data);
    free(cells.offsets);
    return status;
}

shore_status scan_cells(const shore_core *core, const shore_view *view, shore_run run, const shore_range *box,
                        const shore_element *fill, shore_cells_visitor *visit, void *context)
{
    return parts_visit(view, run, box, LARGEST_EXTENT, scan_part, &(struct scanner){core, fill, visit, context});
}
