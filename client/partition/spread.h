/* A task about a partitioned object, and the tasks that it becomes: for the object's owner, and for its fragments.
 *
 * The owner has the attributes, the sub-objects, and each column with its length but no cells. A fragment has the cells
 * of its rows, which it numbers from 0 without gaps.
 */
#ifndef SHORE_CLIENT_PARTITION_SPREAD_H
#define SHORE_CLIENT_PARTITION_SPREAD_H

#include "../json_keys.h"
#include "../remote/remote.h"
#include "core/error.h"

/* In place of a fragment's number. */
#define OWNER UINT32_MAX

struct spread {
    struct remote *remote;
    struct job *job;
    json_t *map;
    const char *column;
    uint32_t fragments;
    uint64_t chunk_rows; /* 0 with a key */
    const char *key;
    int level; /* of the trixels that are dealt, if the key is a STARE index; otherwise -1 */
    double wait_until;
};

typedef shore_status spread_function(struct spread *spread);

spread_function spread_put;
spread_function spread_get;
spread_function spread_query;
spread_function spread_delete;
spread_function spread_transfer;
spread_function spread_snapshot;

/* A new task with what all tasks about the object share, and with those keys of the job's that are listed. */
#define SPREAD_TASK(spread, operation, ...) spread_task(spread, operation, KEYS(__VA_ARGS__))
json_t *spread_task(const struct spread *spread, const char *operation, const char *const *keys);

/* Returns the task with more keys, or NULL if memory ran out. Takes over both. */
json_t *spread_extend(json_t *task, json_t *more);

/* Runs a task, which it takes over. `job` may be NULL; otherwise the caller releases its reply. If the map turns out to
 * be stale, the spread's job gets that reply. */
shore_status spread_send(const struct spread *spread, uint32_t fragment, json_t *task, struct job *job);

/* Has the owner do a task whose reply is the job's. */
shore_status spread_conclude(const struct spread *spread, json_t *task, struct job *job);

/* Takes out of the job's reply what the owner has told the client alone. NULL if the key is absent. */
json_t *spread_take(const struct spread *spread, const char *key);

/* Fails unless the fragment is there in the state that is read, as it must be for the lack of a column to mean that
 * none of its rows are written. With OWNER it checks the map. */
shore_status spread_confirm(const struct spread *spread, uint32_t fragment);

/* The job's `row` and `rows`, with SHORE_APPEND and SHORE_ALL_ROWS for those that are absent. */
shore_run spread_run(const struct spread *spread);

static inline json_t *spread_option(const struct spread *spread, const char *key)
{
    return json_object_get(spread->job->dictionary, key);
}

static inline uint64_t count_of(json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static inline uint64_t number_at(json_t *list, size_t index)
{
    return (uint64_t)json_integer_value(json_array_get(list, index));
}

#endif
