/* The step `statistics`: each block of an extent's rows gets its characteristics. */
#include "census.h"
#include "describe.h"

#define BLOCK_SIZE SHORE_KIB(64)

/* Statistics take less than one part in so many of their cells, or are left out. */
enum {
    LEAST_RATIO = 1000
};

static shore_status check(void *instance, json_t *step, const shore_layout *layout, shore_arrangement *arrangement)
{
    (void)step;
    (void)arrangement;
    return require_numbers(instance, layout);
}

static shore_status summarize(void *instance, const shore_setting *setting, const shore_block *cells,
                              shore_bytes *statistics)
{
    const shore_host *host = instance;
    const struct census empty = census_new(cells->datatype, setting->marks, setting->mark_count);
    uint64_t rows = cells->shape[0];
    uint64_t row_size = cells->size / rows;
    uint64_t block_rows = howmany(BLOCK_SIZE, row_size);
    size_t count = summary_count_blocks(rows, block_rows);
    size_t size = summary_size(empty.mark_count, count);

    if (size * LEAST_RATIO >= cells->size)
        return SHORE_OK;
    struct summary_header *header = malloc(size);
    if (!header)
        return host->fail(SHORE_NO_MEMORY, "out of memory");

    *header = (struct summary_header){SUMMARY_VERSION, (uint32_t)empty.mark_count, block_rows};
    number *marks = memcpy(header + 1, empty.marks, empty.mark_count * sizeof *marks);
    struct characteristics *blocks = (struct characteristics *)(marks + empty.mark_count);
    for (size_t block = 0; block < count; block++) {
        uint64_t first = block * block_rows;
        struct census census = empty;

        census_add(&census, (const char *)cells->data + first * row_size,
                   (block + 1 < count ? block_rows : rows - first) * (cells->count / rows));
        blocks[block] = census.of;
    }
    *statistics = (shore_bytes){header, size};
    return SHORE_OK;
}

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "statistics")},
    .check = check,
    .summarize = summarize,
    .describe = describe_view,
};
