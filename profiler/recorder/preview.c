/* The columns that were written last, with the start of their newest rows as text. */
#include <inttypes.h>
#include <sys/param.h>

#include "recorder.h"

enum {
    MOST_COLUMNS = 20,
    MOST_ROWS = 3,
    MOST_ELEMENTS = 4,
    LONGEST_STRING = 60,
    LONGEST_BYTES = 8
};

/* One string may have any length, and only the size of its extent tells that it has not. */
#define LARGEST_OF_STRINGS SHORE_MIB(16)

/* In seconds. After that, columns are listed without rows. */
#define PREVIEW_TIME 1.0

struct preview {
    const shore_name *name;
    json_t *columns;
    double end;
};

static json_t *format_string(const char *text, size_t size)
{
    size_t shown = MIN(size, LONGEST_STRING);

    while (shown < size && shown > 0 && (text[shown] & 0xc0) == 0x80)
        shown--;
    return json_sprintf("%.*s%s", (int)shown, text, shown < size ? "…" : "");
}

static json_t *format_bytes(const unsigned char *bytes, size_t size)
{
    char digits[2 * LONGEST_BYTES + 1] = "";

    for (size_t i = 0; i < MIN(size, LONGEST_BYTES); i++)
        snprintf(digits + 2 * i, sizeof digits - 2 * i, "%02x", bytes[i]);
    return json_sprintf("%s%s", digits, size > LONGEST_BYTES ? "…" : "");
}

static json_t *format_number(shore_datatype datatype, const void *data, size_t index)
{
    const float *floats = data;
    const double *doubles = data;

    switch (datatype) {
    case SHORE_BOOL:
        return json_string(((const uint8_t *)data)[index] ? "true" : "false");
    case SHORE_INT8:
        return json_sprintf("%d", ((const int8_t *)data)[index]);
    case SHORE_UINT8:
        return json_sprintf("%d", ((const uint8_t *)data)[index]);
    case SHORE_INT16:
        return json_sprintf("%d", ((const int16_t *)data)[index]);
    case SHORE_UINT16:
        return json_sprintf("%d", ((const uint16_t *)data)[index]);
    case SHORE_INT32:
        return json_sprintf("%" PRId32, ((const int32_t *)data)[index]);
    case SHORE_UINT32:
        return json_sprintf("%" PRIu32, ((const uint32_t *)data)[index]);
    case SHORE_INT64:
        return json_sprintf("%" PRId64, ((const int64_t *)data)[index]);
    case SHORE_UINT64:
        return json_sprintf("%" PRIu64, ((const uint64_t *)data)[index]);
    case SHORE_FLOAT32:
        return json_sprintf("%.6g", floats[index]);
    case SHORE_FLOAT64:
        return json_sprintf("%.12g", doubles[index]);
    case SHORE_COMPLEX64:
        return json_sprintf("%.4g%+.4gj", floats[2 * index], floats[2 * index + 1]);
    default:
        return json_sprintf("%.4g%+.4gj", doubles[2 * index], doubles[2 * index + 1]);
    }
}

static json_t *format_element(const shore_cells *cells, size_t index)
{
    if (shore_datatype_size(cells->datatype))
        return format_number(cells->datatype, cells->data, index);

    size_t size = cells->offsets[index + 1] - cells->offsets[index];
    const char *start = size ? (const char *)cells->data + cells->offsets[index] : "";
    return cells->datatype == SHORE_STRING ? format_string(start, size)
                                           : format_bytes((const unsigned char *)start, size);
}

/* The first few elements of a cell, or a few less. Returns how many. */
static uint64_t choose_box(const shore_layout *layout, shore_range *box)
{
    uint64_t elements = 1;

    for (uint32_t axis = layout->ndim; axis-- > 0;) {
        box[axis] = (shore_range){0, MIN(layout->shape[axis], MOST_ELEMENTS / MAX(elements, 1)), 1};
        elements *= box[axis].count;
    }
    return elements;
}

static shore_status read_values(shore_task *task, const shore_view *view, json_t *values)
{
    shore_range box[SHORE_MAX_DIMS];
    uint64_t elements = choose_box(&view->column.layout, box);
    shore_cells cells = {0};
    uint64_t bytes_read = 0;

    for (size_t i = 0; i < view->count; i++) {
        if (view->placements[i].extent->variable && view->placements[i].extent->raw_size > LARGEST_OF_STRINGS)
            return task->host->fail(SHORE_TOO_LARGE, "too large to show");
    }

    shore_status status = task->core->read(task->core, view, view->run, box, NULL, &cells, &bytes_read);
    for (size_t i = 0; status == SHORE_OK && i < elements; i++) {
        if (json_array_append_new(values, format_element(&cells, i)) != 0)
            status = shore_out_of_memory(task);
    }
    free(cells.data);
    free(cells.offsets);
    return status;
}

/* Has `values`, or the `error` that reading them met. */
static json_t *describe_row(shore_task *task, shore_arena *arena, const shore_name *name, uint64_t row)
{
    json_auto_t *values = json_array();
    shore_view view;

    shore_status status =
        task->core->catalog->find(task->core->catalog_instance, arena, name, (shore_run){row, 1}, &view);
    if (status == SHORE_OK)
        status = read_values(task, &view, values);
    if (status == SHORE_OK)
        return json_pack("{s:I, s:O}", "row", (json_int_t)row, "values", values);
    return json_pack("{s:I, s:o}", "row", (json_int_t)row, "error", task->host->text_to_json(task->host->error()));
}

static shore_status add_column(shore_task *task, void *context)
{
    SHORE_SCRATCH(scratch, task);
    const struct preview *preview = context;
    const shore_name *name = preview->name;
    json_auto_t *newest = json_array();
    shore_view view;

    shore_status status =
        task->core->catalog->find(task->core->catalog_instance, &scratch.arena, name, (shore_run){0}, &view);
    if (status != SHORE_OK)
        return status == SHORE_NOT_FOUND ? SHORE_OK : status;

    uint64_t rows = view.column.rows;
    int failed = 0;
    for (uint64_t row = rows - MIN(rows, MOST_ROWS); row < rows && task->host->now() < preview->end; row++)
        failed |= json_array_append_new(newest, describe_row(task, &scratch.arena, name, row));
    failed |= json_array_append_new(preview->columns,
                                    json_pack("{s:s, s:s, s:s, s:I, s:O}", "doid", name->doid, "column", name->column,
                                              "cell", shore_name_layout(&view.column.layout).text, "rows",
                                              (json_int_t)rows, "newest", newest));
    return failed ? shore_out_of_memory(task) : SHORE_OK;
}

shore_status preview_columns(shore_task *task)
{
    const shore_core *core = task->core;
    struct preview preview = {NULL, json_array(), task->host->now() + PREVIEW_TIME};
    shore_name *names = NULL;
    size_t count = 0;

    shore_status status = shore_answer(task, "columns", preview.columns);
    if (status == SHORE_OK)
        status = core->catalog->list_recent(core->catalog_instance, task->arena, MOST_COLUMNS, &names, &count);
    for (size_t i = 0; status == SHORE_OK && i < count; i++) {
        preview.name = &names[i];
        status = shore_while_pinned(task, add_column, &preview);
    }
    return status;
}
