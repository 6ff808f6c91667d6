/* A fragment's part of a step that combines rows. The owner of a partitioned object sends each fragment's daemon the
 * step with the key `fragment`, and merges what comes back. */
#ifndef SHORE_PROCESSOR_FRAGMENT_H
#define SHORE_PROCESSOR_FRAGMENT_H

#include <shore/builtin/spread.h>

/* A new step that does a fragment's part of this one. NULL if memory ran out. */
json_t *fragment_step(json_t *step, uint32_t fragment);

/* An errand that makes the input and then does that part. Its steps last as long as the task. */
shore_status fragment_errand(shore_task *task, json_t *step, const shore_source *input, uint32_t fragment,
                             shore_errand *errand);

static inline bool fragment_is_named(json_t *step)
{
    return json_object_get(step, "fragment");
}

/* The fragment that a step names, and the rows of the input that lie in it. */
shore_status fragment_read(const shore_host *host, json_t *step, const shore_source *input, uint32_t *fragment);
shore_status fragment_find_rows(shore_task *task, json_t *step, const shore_source *input, const shore_row_set **rows);

/* Those rows that follow each other, after the `skipped` lowest. There must be one. */
shore_run fragment_next_run(const shore_row_set *rows, uint64_t skipped);

#endif
