/* An extent's tiling, statistics or index, damaged before it gets its checksums. The first byte says which. */
#include "core/process/processors.h"
#include "harness.h"

enum part {
    TILING,
    STATISTICS,
    INDEX,
    PARTS
};

enum {
    ROWS = 8192 /* enough for an index, and for statistics */
};

static enum part part;
static shore_bytes input;
static shore_catalog sound_catalog;
static shore_processor sound_indexer;

static shore_status index_badly(void *instance, const shore_setting *setting, const shore_block *cells,
                                shore_bytes *index)
{
    shore_status status = sound_indexer.index(instance, setting, cells, index);

    if (status == SHORE_OK && part == INDEX) {
        shore_bytes sound = *index;
        *index = damage(sound, input);
        free((void *)sound.data);
    }
    return status;
}

static shore_status put_badly(void *instance, const shore_put_record *record, shore_outcome *outcome)
{
    shore_extent *extent = (shore_extent *)record->written.placements->extent;
    shore_bytes *field = part == TILING ? &extent->tiling : &extent->statistics;
    shore_bytes sound = *field;

    if (part == INDEX)
        return sound_catalog.put(instance, record, outcome);
    *field = damage(sound, input);
    shore_status status = sound_catalog.put(instance, record, outcome);
    free((void *)field->data);
    *field = sound;
    return status;
}

static void intercept(void)
{
    struct store *store = &open_engine()->store;
    shore_worker indexer;

    must(processors_find(store->processors, "index", &indexer));
    sound_indexer = *indexer.processor;
    ((shore_processor *)indexer.processor)->index = index_badly;
    sound_catalog = store->catalog;
    store->catalog.put = put_badly;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char tiled[] = "[{\"op\": \"tile\", \"shape\": [1000]}, {\"op\": \"levels\", \"count\": 1},"
                                " {\"op\": \"compress\", \"codec\": \"lz4\"}]";
    static const char *const steps[PARTS] = {tiled, "[]", "[{\"op\": \"index\"}]"};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static int64_t numbers[ROWS];

    pthread_once(&once, intercept);
    input = (shore_bytes){data, size};
    part = take_byte(&input) % PARTS;
    for (size_t i = 0; i < ROWS; i++)
        numbers[i] = i % 64 ? 0 : (int64_t)(i * 7919 % 1000);

    if (put("C", (shore_cells){SHORE_INT64, 0, {0}, ROWS, numbers, sizeof numbers}, steps[part]) == SHORE_OK) {
        get("C", json_pack("{ss}", "where", "C > 400 && C < 420"));
        get("C", json_pack("{si}", "level", 1));
        run(json_pack("{ss ss ss sb}", "operation", "query", "doid", "o", "column", "C", "statistics", true), NULL);
    }
    run(json_pack("{ss ss}", "operation", "delete", "doid", "o"), NULL);
    return 0;
}
