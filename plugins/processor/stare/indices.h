/* What the steps that make STARE indices share. */
#ifndef SHORE_STARE_INDICES_H
#define SHORE_STARE_INDICES_H

#include <shore/builtin/services.h>

/* Makes a source one of indices. It has no `_FillValue`, for which readers would turn them into floats. */
static inline shore_status label_indices(shore_task *task, const char *name, shore_source *source)
{
    source->layout.datatype = SHORE_INT64;
    source->element_size = sizeof(int64_t);
    source->parallel = false;
    source->labels.attribute_types = NULL;
    source->labels.attributes = task->host->keep(task->arena, json_pack("{s:s}", "long_name", name));
    return source->labels.attributes ? SHORE_OK : SHORE_NO_MEMORY;
}

#endif
