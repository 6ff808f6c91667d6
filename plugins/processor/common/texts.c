/* A list of strings in JSON as a source. */
#include "texts.h"

struct texts {
    shore_source source; /* first */
    const shore_host *host;
    json_t *list;
};

static shore_status read_texts(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    const struct texts *texts = (const struct texts *)source;
    uint64_t *offsets = calloc(region->count + 1, sizeof *offsets);

    for (uint64_t i = 0; offsets && i < region->count; i++)
        offsets[i + 1] = offsets[i] + json_string_length(json_array_get(texts->list, region->start + i * region->step));
    char *data = offsets ? malloc(offsets[region->count] + 1) : NULL;
    if (!data) {
        free(offsets);
        return texts->host->fail(SHORE_NO_MEMORY, "out of memory");
    }

    for (uint64_t i = 0; i < region->count; i++)
        memcpy(data + offsets[i], json_string_value(json_array_get(texts->list, region->start + i * region->step)),
               offsets[i + 1] - offsets[i]);
    cells->data = data;
    cells->size = offsets[region->count];
    cells->offsets = offsets;
    return SHORE_OK;
}

const shore_source *texts_open(shore_task *task, const char *name, const char *dimension, json_t *list)
{
    shore_labels labels = {{.column = name}, {{dimension}}};
    struct texts texts = {
        {read_texts, {SHORE_STRING}, json_array_size(list), sizeof(uint64_t), .labels = labels}, task->host, list};

    return task->host->duplicate(task->arena, &texts, sizeof texts);
}
