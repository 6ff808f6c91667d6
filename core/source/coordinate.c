/* Fits a column to the source whose coordinate it is. While both grow, either may be ahead of the other. */
#include "coordinate.h"

#include <inttypes.h>

#include "../arena.h"
#include "../error.h"
#include "pick.h"

/* A dimension's own coordinate that lacks its last rows. Only a step that needs those fails. */
struct lagging {
    shore_source source; /* first */
    const shore_source *written;
};

static shore_status read_lagging(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    const shore_source *written = ((const struct lagging *)source)->written;

    if (region->start + (region->count - 1) * region->step >= written->rows)
        return fail(SHORE_UNWRITTEN, "the coordinate \"%s\" has %" PRIu64 " rows, but its dimension has %" PRIu64,
                    source->labels.origin.column, written->rows, source->rows);
    return written->read(written, region, cells);
}

static shore_status lengthen(shore_task *task, uint64_t rows, const shore_source **source)
{
    struct lagging lagging = {**source, *source};

    lagging.source.read = read_lagging;
    lagging.source.rows = rows;
    *source = arena_duplicate(task->arena, &lagging, sizeof lagging);
    return *source ? SHORE_OK : SHORE_NO_MEMORY;
}

/* The two axes of a covariance matrix may have one name, but be cut differently. */
static bool is_repeated(const shore_source *source, const char *name)
{
    unsigned count = 0;

    for (uint32_t axis = 0; name && axis <= source->layout.ndim; axis++)
        count += source->labels.axes[axis].name && strcmp(source->labels.axes[axis].name, name) == 0;
    return count > 1;
}

static uint64_t length_for(const shore_source *subject, const char *name)
{
    int shared = shore_axis_named(subject, name);

    return shared >= 0 ? shore_axis_length(subject, (uint32_t)shared) : 1;
}

/* One with no dimensions must be a single value, unless it is named for the dimension. */
shore_status coordinate_fit(shore_task *task, const shore_source *subject, shore_source *coordinate,
                            const shore_source **fitted)
{
    const char *name = coordinate->labels.origin.column;
    shore_axis *axes = coordinate->labels.axes;

    *fitted = NULL;
    if (!axes[0].name && shore_axis_named(subject, name) >= 0)
        axes[0].name = name;
    for (uint32_t axis = 0; axis <= coordinate->layout.ndim; axis++) {
        if (is_repeated(subject, axes[axis].name) || is_repeated(coordinate, axes[axis].name) ||
            (axis > 0 && shore_axis_length(coordinate, axis) != length_for(subject, axes[axis].name)))
            return SHORE_OK;
    }

    uint64_t rows = length_for(subject, axes[0].name);
    bool is_shared = shore_axis_named(subject, axes[0].name) >= 0;
    bool is_own = is_shared && coordinate->layout.ndim == 0 && strcmp(axes[0].name, name) == 0;
    if ((coordinate->rows > rows && !is_shared) || (coordinate->rows < rows && !is_own))
        return SHORE_OK;

    coordinate->spread = NULL;
    *fitted = coordinate;
    if (coordinate->rows < rows)
        return lengthen(task, rows, fitted);
    return rows < coordinate->rows ? pick_indices(task, 0, (shore_pick){{0, rows, 1}}, fitted) : SHORE_OK;
}
