/* The step `index`: each extent of a scalar column gets a binned bitmap index. Its bins are the extent's own quantiles,
 * so they suit whatever it holds, and the index is as immutable as the cells. */
#include <math.h>
#include <sys/param.h>

#include "../common/bins.h"

enum {
    LEAST_ROWS = 4096, /* fewer are read as quickly as their index */
    ROWS_PER_BIN = 256,
    SAMPLES = 4096,
    NAN_BIN = MOST_BINS
};

struct builder {
    enum kind kind;
    uint32_t rows;
    uint64_t *keys;
    uint16_t *bin_of;
    uint32_t *sorted;          /* the rows by bin, and in order within each */
    uint64_t edges[MOST_BINS]; /* the lowest key that each bin takes */
    size_t edge_count;
    uint32_t starts[NAN_BIN + 2]; /* in `sorted` */
    roaring_bitmap_t *bitmaps[NAN_BIN + 1];
    struct directory directory;
};

static void end_builder(struct builder *builder)
{
    for (size_t i = 0; i < builder->directory.count; i++)
        bitmap_free(&builder->bitmaps[i]);
    free(builder->keys);
    free(builder->bin_of);
    free(builder->sorted);
}

static bool is_nan(const struct builder *builder, uint64_t key)
{
    return builder->kind == KIND_REAL && isnan(number_of_key(KIND_REAL, key).real);
}

/* A value that fills more than one quantile gets a bin to itself. The sample has no period, which the data might share.
 */
static void choose_edges(struct builder *builder)
{
    const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
    size_t bins = MIN(builder->rows / ROWS_PER_BIN, MOST_BINS);
    uint64_t sample[SAMPLES];
    size_t count = 0;

    for (uint64_t i = 0; i < SAMPLES; i++) {
        sample[count] = builder->keys[(i * golden >> 32) * builder->rows >> 32];
        count += !is_nan(builder, sample[count]);
    }
    qsort(sample, count, sizeof *sample, compare_keys);

    builder->edge_count = 1;
    for (size_t i = 1; count > 0 && i < bins; i++) {
        uint64_t last = builder->edges[builder->edge_count - 1];
        uint64_t edge = sample[i * count / bins];

        if (edge >= last && last < UINT64_MAX)
            builder->edges[builder->edge_count++] = MAX(edge, last + 1);
    }
}

static uint16_t find_bin(const struct builder *builder, uint64_t key)
{
    size_t first = 0;

    for (size_t count = builder->edge_count; count > 1; count -= count / 2)
        first += builder->edges[first + count / 2] <= key ? count / 2 : 0;
    return (uint16_t)(is_nan(builder, key) ? NAN_BIN : first);
}

static void sort_rows(struct builder *builder)
{
    uint32_t next[NAN_BIN + 1];

    for (uint32_t row = 0; row < builder->rows; row++) {
        builder->bin_of[row] = find_bin(builder, builder->keys[row]);
        builder->starts[builder->bin_of[row] + 1]++;
    }
    for (size_t bin = 0; bin <= NAN_BIN; bin++) {
        builder->starts[bin + 1] += builder->starts[bin];
        next[bin] = builder->starts[bin];
    }
    for (uint32_t row = 0; row < builder->rows; row++)
        builder->sorted[next[builder->bin_of[row]]++] = row;
}

/* False if memory ran out. */
static bool add_bin(struct builder *builder, const uint32_t *rows, uint32_t count)
{
    struct directory *directory = &builder->directory;
    uint64_t low = builder->keys[rows[0]];
    uint64_t high = low;

    roaring_bitmap_t *bitmap = builder->bitmaps[directory->count] = roaring_bitmap_of_ptr(count, rows);
    if (!bitmap)
        return false;
    roaring_bitmap_run_optimize(bitmap);

    for (uint32_t i = 1; !is_nan(builder, low) && i < count; i++) {
        low = MIN(low, builder->keys[rows[i]]);
        high = MAX(high, builder->keys[rows[i]]);
    }
    directory->bins[directory->count++] =
        (struct bin){number_of_key(builder->kind, low), number_of_key(builder->kind, high), 0,
                     (uint32_t)roaring_bitmap_portable_size_in_bytes(bitmap), count};
    return true;
}

static void write_bin(const struct builder *builder, size_t index, const uint32_t *rows, char *target)
{
    const struct bin *bin = &builder->directory.bins[index];
    uint64_t low = number_key(builder->kind, bin->low);
    unsigned shift = bin_shift(builder->kind, bin);

    target += roaring_bitmap_portable_serialize(builder->bitmaps[index], target);
    for (size_t i = 0; i < bin_fingerprints_size(bin) / sizeof(uint16_t); i++)
        memcpy(target + i * sizeof(uint16_t), &(uint16_t){(uint16_t)((builder->keys[rows[i]] - low) >> shift)},
               sizeof(uint16_t));
}

/* Its data is NULL if memory ran out. */
static shore_bytes build(struct builder *builder)
{
    struct directory *directory = &builder->directory;
    const uint32_t *rows = builder->sorted;

    choose_edges(builder);
    sort_rows(builder);
    for (const uint32_t *start = builder->starts; start <= builder->starts + NAN_BIN; start++) {
        if (start[1] > start[0] && !add_bin(builder, rows + start[0], start[1] - start[0]))
            return (shore_bytes){0};
    }

    size_t size = directory_size(directory->count);
    for (struct bin *bin = directory->bins; bin < directory->bins + directory->count; bin++) {
        bin->offset = size;
        size += bin->bitmap_size + bin_fingerprints_size(bin);
    }

    char *bytes = malloc(size);
    if (!bytes)
        return (shore_bytes){0};
    memcpy(bytes, directory, directory_size(directory->count));
    for (size_t i = 0; i < directory->count; rows += directory->bins[i++].rows)
        write_bin(builder, i, rows, bytes + directory->bins[i].offset);
    return (shore_bytes){bytes, size};
}

static shore_status make_index(void *instance, const shore_setting *setting, const shore_block *cells,
                               shore_bytes *index)
{
    const shore_host *host = instance;

    (void)setting;
    if (cells->count < LEAST_ROWS)
        return SHORE_OK;

    __attribute__((cleanup(end_builder))) struct builder builder = {
        .kind = kind_of(cells->datatype),
        .rows = (uint32_t)cells->count,
        .keys = malloc(cells->count * sizeof *builder.keys),
        .bin_of = malloc(cells->count * sizeof *builder.bin_of),
        .sorted = malloc(cells->count * sizeof *builder.sorted),
        .directory.version = INDEX_VERSION,
    };
    if (builder.keys && builder.bin_of && builder.sorted) {
        number *values = (number *)builder.keys;

        numbers_widen(cells->datatype, cells->data, cells->count, values);
        for (size_t row = 0; row < cells->count; row++)
            values[row].natural = number_key(builder.kind, values[row]);
        *index = build(&builder);
    }
    return index->data ? SHORE_OK : host->fail(SHORE_NO_MEMORY, "out of memory");
}

static shore_status check(void *instance, json_t *step, const shore_layout *layout, shore_arrangement *arrangement)
{
    const shore_host *host = instance;

    (void)step;
    (void)arrangement;
    if (layout->ndim == 0 && kind_of(layout->datatype) <= KIND_REAL)
        return SHORE_OK;
    return host->fail(SHORE_MISMATCH, "an index is for a column of one real number or bool a row, but the cells are %s",
                      shore_name_layout(layout).text);
}

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "index")},
    .check = check,
    .index = make_index,
};
