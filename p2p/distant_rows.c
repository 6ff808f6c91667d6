/* Finds and reads the rows of a distant column. Those in this daemon's fragments cross no network. */
#include "distant_rows.h"

#include <sys/param.h>

#include "handles.h"

/* Rows that lie further apart are read one by one. */
#define WIDEST_GAP SHORE_KIB(32)

/* A chunk with a few rows on either side is read piece by piece. More pieces are quicker as one get. */
enum {
    MOST_FOREIGN_PIECES = 2
};

struct call {
    shore_ref at;
    shore_cells *cells;
    json_t *report;
};

static shore_status call_query(shore_t *handle, const char *options, void *context)
{
    struct call *call = context;
    SHORE_AUTO_FREE char *text = NULL;

    shore_status status = shore_query(handle, &call->at, &text, options);
    if (status == SHORE_OK && !(call->report = json_loads(text, JSON_ALLOW_NUL, NULL)))
        return shore_fail(SHORE_NO_MEMORY, "out of memory");
    return status;
}

static shore_status call_get(shore_t *handle, const char *options, void *context)
{
    const struct call *call = context;

    return shore_get(handle, &call->at, call->cells, options);
}

shore_status distant_query(const struct distant *distant, shore_run run, json_t *options, json_t **report)
{
    struct call call = {{distant->name.doid, distant->name.column, run.row, run.rows}};
    json_auto_t *owned = options;

    shore_status status =
        add_keys(distant->cluster, owned,
                 shore_json_with(json_pack("{s:s}", "omit", "storage"), "as_of", distant->name.snapshot));
    if (status == SHORE_OK)
        status = handles_call(distant->cluster->handles, distant->task, (struct callee){distant->timeout},
                              json_incref(owned), call_query, &call);
    *report = call.report;
    return status;
}

static uint64_t number_at(json_t *list, size_t index)
{
    return (uint64_t)json_integer_value(json_array_get(list, index));
}

static shore_status load_chunks(struct distant *distant)
{
    json_auto_t *report = NULL;
    size_t index;
    json_t *entry;
    SHORE_LOCKED(&distant->mutex);

    if (distant->chunks)
        return SHORE_OK;
    shore_status status = distant_query(distant, (shore_run){0, SHORE_ALL_ROWS},
                                        json_pack("{s:b, s:{}}", "chunks", true, "spread"), &report);
    if (status != SHORE_OK)
        return status;

    distant->chunk_count = json_array_size(json_object_get(report, "chunks"));
    distant->chunks = calloc(distant->chunk_count + 1, sizeof *distant->chunks);
    if (!distant->chunks)
        return fail_memory(distant->cluster);
    json_array_foreach(json_object_get(report, "chunks"), index, entry) {
        uint32_t fragment = json_is_null(json_array_get(entry, 2)) ? SHORE_NO_FRAGMENT : (uint32_t)number_at(entry, 2);
        distant->chunks[index] =
            (struct keyed_chunk){number_at(entry, 0), {fragment, number_at(entry, 3), number_at(entry, 1)}};
    }
    return SHORE_OK;
}

static int compare_with_chunk(const void *row, const void *chunk)
{
    const struct keyed_chunk *keyed = chunk;
    uint64_t number = *(const uint64_t *)row;

    return (number >= keyed->row + keyed->chunk.rows) - (number < keyed->row);
}

static shore_status locate_by_key(struct distant *distant, uint64_t row, shore_chunk *chunk)
{
    shore_status status = load_chunks(distant);
    if (status != SHORE_OK)
        return status;

    const struct keyed_chunk *found =
        bsearch(&row, distant->chunks, distant->chunk_count, sizeof *found, compare_with_chunk);
    *chunk = found ? (shore_chunk){found->chunk.fragment, found->chunk.local + (row - found->row),
                                   found->chunk.rows - (row - found->row)}
                   : (shore_chunk){SHORE_NO_FRAGMENT, row, SHORE_ROW_LIMIT};
    return SHORE_OK;
}

shore_status distant_locate(const shore_spread *spread, uint64_t row, shore_chunk *chunk)
{
    uint64_t size = (uint64_t)json_integer_value(json_object_get(spread->partition, "rows"));

    if (size == 0)
        return locate_by_key(distant_of(spread), row, chunk);
    *chunk = shore_deal_row(size, spread->fragments, row);
    return SHORE_OK;
}

shore_status distant_choose(const shore_spread *spread, const shore_row_set **chosen)
{
    const struct distant *distant = distant_of(spread);
    shore_task *task = distant->task;
    json_t *request = distant->request;
    shore_run run = {(uint64_t)json_integer_value(json_object_get(request, "row")),
                     (uint64_t)json_integer_value(json_object_get(request, "rows"))};
    json_auto_t *report = NULL;

    /* To a query, no rows are all rows. */
    shore_status status =
        run.rows > 0
            ? distant_query(distant, run, json_pack("{s:O}", "where", json_object_get(request, "where")), &report)
            : SHORE_OK;
    json_t *ranges = json_object_get(report, "ranges");
    shore_run *runs =
        status == SHORE_OK ? task->host->allocate(task->arena, json_array_size(ranges) * sizeof *runs) : NULL;
    if (!runs)
        return status == SHORE_OK ? SHORE_NO_MEMORY : status;

    for (size_t i = 0; i < json_array_size(ranges); i++)
        shore_run_from_json(json_array_get(ranges, i), &runs[i]);
    *chosen = task->core->make_set(task->arena, runs, json_array_size(ranges));
    return *chosen ? SHORE_OK : SHORE_NO_MEMORY;
}

/* The get fills, waits, and says what is not written. */
static shore_status read_by_get(const struct distant *distant, const shore_range *region, shore_cells *cells)
{
    shore_task *task = distant->task;
    shore_cells got = {.data = cells->data, .capacity = cells->capacity};
    shore_layout wanted = shore_layout_of(cells);

    json_t *options =
        json_pack("{s:b, s:o, s:O*, s:O*}", "verbatim", true, "slice", shore_box_to_json(region + 1, cells->ndim),
                  "fill", json_object_get(distant->request, "fill"), "wait",
                  json_object_get(json_object_get(task->dictionary, "spread"), "wait"));
    shore_status status =
        handles_call(distant->cluster->handles, task, (struct callee){distant->timeout},
                     shore_json_with(options, "as_of", distant->name.snapshot), call_get,
                     &(struct call){{distant->name.doid, distant->name.column, region->start, region->count}, &got});
    if (status != SHORE_OK)
        return status;

    shore_layout found = shore_layout_of(&got);
    if (shore_same_layout(&found, &wanted)) {
        task->bytes_moved += got.size;
        *cells = got;
        return SHORE_OK;
    }
    free(got.offsets);
    if (!cells->data)
        free(got.data);
    return task->host->fail(SHORE_CHANGED, "the column was replaced meanwhile");
}

/* The first rows of a run that are all in one fragment here, or all elsewhere. Then *local is NULL. */
static shore_status find_piece(const struct distant *distant, shore_run run, const shore_source **local,
                               shore_chunk *piece)
{
    *local = NULL;
    *piece = (shore_chunk){.rows = distant->spread.local ? 0 : run.rows};
    while (piece->rows < run.rows) {
        shore_chunk chunk;

        shore_status status = distant_locate(&distant->spread, run.row + piece->rows, &chunk);
        if (status != SHORE_OK)
            return status;

        const shore_source *here =
            chunk.fragment < distant->spread.fragments ? distant->spread.local[chunk.fragment] : NULL;
        if (piece->rows == 0)
            *piece = (shore_chunk){chunk.fragment, chunk.local};
        else if (here != *local || (here && chunk.local != piece->local + piece->rows))
            break;
        *local = here;
        piece->rows = MIN(piece->rows + chunk.rows, run.rows);
    }
    return SHORE_OK;
}

static shore_status read_piece(const struct distant *distant, const shore_source *local, uint64_t local_row,
                               shore_range *region, char *target)
{
    shore_cells cells = shore_cells_of(&distant->source, region, target);
    uint64_t row = region->start;

    region->start = local_row;
    shore_status status = local ? shore_read_region(local, region, target) : SHORE_UNWRITTEN;
    region->start = row;
    return status == SHORE_UNWRITTEN ? read_by_get(distant, region, &cells) : status;
}

static shore_status read_run(const struct distant *distant, const shore_range *wanted, char *target)
{
    uint32_t ndim = distant->source.layout.ndim;
    size_t row_size = shore_box_elements(wanted + 1, ndim) * distant->source.element_size;
    shore_range region[SHORE_COLUMN_AXES];
    shore_status status = SHORE_OK;
    unsigned foreign = 0;

    memcpy(region, wanted, (1 + ndim) * sizeof *region);
    for (uint64_t done = 0; status == SHORE_OK && done < wanted->count; done += region->count) {
        shore_run rest = {wanted->start + done, wanted->count - done};
        const shore_source *local = NULL;
        shore_chunk piece = {.rows = rest.rows};

        if (foreign < MOST_FOREIGN_PIECES)
            status = find_piece(distant, rest, &local, &piece);
        foreign += !local;
        region[0] = (shore_range){rest.row, piece.rows, 1};
        if (status == SHORE_OK)
            status = read_piece(distant, local, piece.local, region, target + done * row_size);
    }
    return status;
}

static shore_status read_strided(const struct distant *distant, const shore_range *region, shore_cells *cells)
{
    uint32_t axes = 1 + cells->ndim;
    size_t row_size = cells->size / cells->rows;
    shore_range span[SHORE_COLUMN_AXES];
    shore_status status = SHORE_OK;

    memcpy(span, region, axes * sizeof *span);
    if (region->step > WIDEST_GAP / row_size) {
        for (uint64_t i = 0; status == SHORE_OK && i < region->count; i++) {
            span[0] = (shore_range){region->start + i * region->step, 1, 1};
            status = read_run(distant, span, (char *)cells->data + i * row_size);
        }
        return status;
    }

    span[0] = (shore_range){region->start, (region->count - 1) * region->step + 1, 1};
    SHORE_AUTO_FREE char *all = malloc(span->count * row_size);
    status = all ? read_run(distant, span, all) : fail_memory(distant->cluster);
    if (status == SHORE_OK)
        distant->task->core->copy_part(axes, distant->source.element_size, region, span, all, region, cells->data);
    return status;
}

/* The core reads strings and bytes in runs. */
shore_status distant_read(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    const struct distant *distant = (const struct distant *)source;

    if (shore_datatype_size(cells->datatype) == 0)
        return read_by_get(distant, region, cells);
    return region->step == 1 ? read_run(distant, region, cells->data) : read_strided(distant, region, cells);
}
