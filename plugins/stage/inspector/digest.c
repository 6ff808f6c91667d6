/* A digest of a column's content: of the elements that are written, and of where they are. */
#include "digest.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    WINDOW_PLACEMENTS = 256,
    LARGEST_ELEMENT = 16
};

struct position {
    uint64_t row;
    uint64_t index; /* in the cell */
};

struct digester {
    XXH3_state_t values;
    XXH3_state_t stretches;
    const shore_core *core;
    const shore_layout *layout;
    shore_range cell[SHORE_MAX_DIMS];
    uint64_t per_row;
    struct position start; /* of the stretch of written elements that may still go on */
    uint64_t length;
    shore_run partial;                  /* incomplete rows that have yet to be read, */
    shore_range bounds[SHORE_MAX_DIMS]; /* and a box round all that is written in them */
};

digest_text digest_finish(const XXH3_state_t *state)
{
    XXH128_hash_t hash = XXH3_128bits_digest(state);
    digest_text digest;

    snprintf(digest.text, sizeof digest.text, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    return digest;
}

static void end_stretch(struct digester *digester)
{
    uint64_t record[] = {digester->start.row, digester->start.index, digester->length};

    if (digester->length > 0)
        XXH3_128bits_update(&digester->stretches, record, sizeof record);
    digester->length = 0;
}

static void add_stretch(struct digester *digester, struct position start, uint64_t length)
{
    uint64_t end = digester->start.index + digester->length;

    if (start.row != digester->start.row + end / digester->per_row || start.index != end % digester->per_row) {
        end_stretch(digester);
        digester->start = start;
    }
    digester->length += length;
}

static void add_values(struct digester *digester, const shore_cells *cells, uint64_t first, uint64_t count)
{
    size_t size = shore_datatype_size(cells->datatype);
    const char *data = cells->data;

    if (size > 0)
        XXH3_128bits_update(&digester->values, data + first * size, count * size);
    for (uint64_t i = first; size == 0 && i < first + count; i++) {
        uint64_t length = cells->offsets[i + 1] - cells->offsets[i];
        XXH3_128bits_update(&digester->values, &length, sizeof length);
        if (length > 0)
            XXH3_128bits_update(&digester->values, data + cells->offsets[i], length);
    }
}

/* Where an element of a part lies in the column. */
static struct position locate(const struct digester *digester, uint64_t row, const shore_range *box, uint64_t element)
{
    struct position position = {row};
    uint64_t stride = 1;

    for (uint32_t axis = digester->layout->ndim; axis-- > 0; element /= box[axis].count) {
        position.index += (box[axis].start + element % box[axis].count) * stride;
        stride *= digester->layout->shape[axis];
    }
    position.row += element;
    return position;
}

static shore_status add_complete(void *context, const shore_view *view, const shore_range *box,
                                 const shore_cells *cells)
{
    uint64_t count = cells->rows * shore_box_elements(box, cells->ndim);

    add_stretch(context, locate(context, view->run.row, box, 0), count);
    add_values(context, cells, 0, count);
    return SHORE_OK;
}

/* Two fills that differ in the first byte of a number, and in the length of a string. */
static shore_element fill_of(shore_datatype datatype, bool second)
{
    static const char bytes[2][LARGEST_ELEMENT] = {{0}, {1}};
    size_t size = shore_datatype_size(datatype);

    return (shore_element){bytes[second], size ? size : second};
}

static bool is_written(const shore_cells *first, const shore_cells *second, uint64_t i)
{
    size_t size = shore_datatype_size(first->datatype);

    if (size > 0)
        return ((const char *)first->data)[i * size] == ((const char *)second->data)[i * size];
    return first->offsets[i + 1] - first->offsets[i] == second->offsets[i + 1] - second->offsets[i];
}

/* An element is written if it reads the same under both fills. */
static shore_status add_partial(void *context, const shore_view *view, const shore_range *box, const shore_cells *cells)
{
    struct digester *digester = context;
    shore_element fill = fill_of(cells->datatype, true);
    uint64_t count = cells->rows * shore_box_elements(box, cells->ndim);
    shore_cells again = {0};

    shore_status status = digester->core->read(digester->core, view, view->run, box, &fill, &again, &(uint64_t){0});
    for (uint64_t i = 0; status == SHORE_OK && i < count; i++) {
        if (is_written(cells, &again, i)) {
            add_stretch(digester, locate(digester, view->run.row, box, i), 1);
            add_values(digester, cells, i, 1);
        }
    }
    free(again.data);
    free(again.offsets);
    return status;
}

static shore_status read_partial(struct digester *digester, const shore_view *view)
{
    shore_element fill = fill_of(digester->layout->datatype, false);
    shore_run run = digester->partial;

    digester->partial.rows = 0;
    if (run.rows == 0)
        return SHORE_OK;
    return digester->core->scan(digester->core,
                                &(shore_excerpt){view, shore_range_of(run), digester->bounds, .fill = &fill},
                                add_partial, digester);
}

static void widen_partial(struct digester *digester, shore_run run, const shore_range *box)
{
    shore_run *partial = &digester->partial;
    bool first = partial->rows == 0;

    for (uint32_t axis = 0; axis < digester->layout->ndim; axis++) {
        shore_range *bound = &digester->bounds[axis];
        uint64_t start = box[axis].start;
        uint64_t end = start + (box[axis].count - 1) * box[axis].step + 1;

        if (!first) {
            end = MAX(end, bound->start + bound->count);
            start = MIN(start, bound->start);
        }
        *bound = (shore_range){start, end - start, 1};
    }
    partial->row = first ? run.row : partial->row;
    partial->rows = MAX(partial->rows, run.row + run.rows - partial->row);
}

struct window {
    struct digester *digester;
    const shore_view *view;
};

static shore_status add_written(void *context, const shore_view *view, shore_run run, const shore_range *box,
                                const shore_range *positions)
{
    const struct window *window = context;
    struct digester *digester = window->digester;

    (void)positions;
    shore_status status =
        run.row >= digester->partial.row + digester->partial.rows ? read_partial(digester, window->view) : SHORE_OK;
    if (status != SHORE_OK)
        return status;
    if (shore_box_elements(box, digester->layout->ndim) == digester->per_row)
        return digester->core->scan(digester->core, &(shore_excerpt){view, shore_range_of(run), box}, add_complete,
                                    digester);
    widen_partial(digester, run, box);
    return SHORE_OK;
}

static shore_status add_window(void *context, const shore_view *view)
{
    struct digester *digester = context;

    shore_status status =
        digester->core->each_written(view, digester->cell, add_written, &(struct window){digester, view});
    return status == SHORE_OK ? read_partial(digester, view) : status;
}

shore_status digest_column(shore_task *task, const shore_view *view, digest_text *digest)
{
    struct digester digester = {.core = task->core, .layout = &view->column.layout};
    char summary[sizeof(shore_layout_name) + 3 * sizeof *digest];

    shore_whole_box(digester.layout, digester.cell);
    digester.per_row = shore_box_elements(digester.cell, digester.layout->ndim);
    XXH3_128bits_reset(&digester.values);
    XXH3_128bits_reset(&digester.stretches);
    shore_status status = task->core->each_window(view, view->run, WINDOW_PLACEMENTS, add_window, &digester);
    uint64_t rows = digester.per_row == 0
                        ? view->column.rows
                        : digester.start.row + howmany(digester.start.index + digester.length, digester.per_row);
    end_stretch(&digester);

    snprintf(summary, sizeof summary, "%s %" PRIu64 " %s %s", shore_name_layout(digester.layout).text, rows,
             digest_finish(&digester.stretches).text, digest_finish(&digester.values).text);
    XXH3_128bits_reset(&digester.values);
    XXH3_128bits_update(&digester.values, summary, strlen(summary));
    *digest = digest_finish(&digester.values);
    return status;
}
