/* A stage is one step of a workflow. Every operation is a task, which passes through its workflow's stages.
 *
 * In a graph, stages that do not depend on each other run at once. Each then works on its own copy of the task, of its
 * dictionary and of its reply, and what it sets is merged afterwards. So it replaces values and does not change them,
 * and it looks only at what stages before it gave.
 */
#ifndef SHORE_STAGE_H
#define SHORE_STAGE_H

#include <shore/client.h>

/* Only the core makes or copies one. */
typedef struct shore_task shore_task;
struct shore_task {
    size_t size; /* of the fields that are not private, which only grow at their end */
    const shore_host *host;
    shore_arena *arena;

    json_t *dictionary; /* control only: the operation, its arguments and options, `task_id`, `profiling`, `error` */
    json_t *reply;      /* the answer of a query, or a report */

    shore_cells *cells;    /* a put's source or a get's target, by reference; else NULL */
    const shore_run *runs; /* a batch of puts: where its rows go, counted from `row` */
    size_t run_count;

    shore_client *client; /* NULL unless a daemon's client sent the task; then `cells` has no buffers */
    json_t *sender;       /* `user`, `host`, `program` and `mpi_size`, as far as it tells them; or NULL */
    const char *workflow;

    /* "rights": from authentication, for a get, a copy or a query of the store. NULL if the sender may read all. */
    bool (*may_see)(const shore_task *task, const char *doid);

    /* The rest is for the plugins that ship, and may change in any release. */

    const struct shore_core *core;
    uint64_t session; /* which owns the sender's drafts; 0 if it can have none */
    bool patient;     /* after SHORE_NOT_FOUND or SHORE_UNWRITTEN, the task will run again when the store changes */

    struct shore_request *request; /* "request": from the corrector */
    struct shore_stream *stream;   /* "transfer": from the task manager; NULL if the cells are at hand */
    struct shore_view *view;       /* "view": from the catalogue stage */
    uint64_t pin;                  /* which holds the view's extents, if `pinned` */
    bool pinned;
    struct shore_writing *writing; /* "extents": from the storage stage; NULL if no cells were written */
    bool changed;                  /* the task committed something, */
    unsigned urgency;              /* which wants maintenance this soon: a shore_urgency */

    struct shore_profile *profile;       /* "profile": from the recorder, for the placer */
    struct shore_candidates *candidates; /* from the placer, or else from the storage stage */

    bool inner;     /* from the router: the task may name inner doids */
    bool concluded; /* the router has done it, so no more stages run */

    json_t *steps;      /* that its workflow has for the operation; or NULL */
    const char *object; /* from the router: the partitioned object, if the task's doid is now a fragment's */
    bool runs_on_get;   /* operands pass through their columns' steps, as the input does */
    SHORE_ATOMIC uint64_t bytes_read;  /* by the sources that the core has opened for it, here and at peers */
    SHORE_ATOMIC uint64_t bytes_moved; /* of cells that daemons have sent each other for those */

    struct shore_turn *turn; /* of a put that must not be committed before another; or NULL */
};

/* What a stage does for one operation. A workflow is refused unless it starts with a stage that gives "rights", each
 * stage's needs are given by stages before it, nothing is given twice, and some stage gives "result".
 * So one that gives "rights" takes the place of authentication; a further policy needs them, and gives nothing. */
typedef struct {
    const char *operation; /* NULL: any */
    const char *needs;     /* separated by spaces, or NULL */
    const char *gives;     /* or NULL */
    shore_status (*run)(void *instance, shore_task *task);
    void *reserved[2]; /* NULL */
} shore_role;

typedef struct {
    const char *key;
    const char *operations; /* separated by spaces; NULL: all */
} shore_option;

typedef struct {
    shore_plugin plugin;
    const shore_role *roles;     /* ends with a NULL `run`; the first that fits is used */
    const shore_option *options; /* the keys that the stage understands; ends with a NULL key; optional */

    /* Optional: called when the task ends, last stage first, if this stage ran, whatever the status. */
    void (*finish)(void *instance, shore_task *task, shore_status status);
} shore_stage;

static inline shore_status shore_out_of_memory(const shore_task *task)
{
    return task->host->fail(SHORE_NO_MEMORY, "out of memory");
}

/* Sets a key of the reply, and takes over the reference to `value`, which may be NULL for want of memory. */
static inline shore_status shore_answer(shore_task *task, const char *key, json_t *value)
{
    return json_object_set_new(task->reply, key, value) == 0 ? SHORE_OK : shore_out_of_memory(task);
}

static inline const char *shore_text(const shore_task *task, const char *key)
{
    return json_string_value(json_object_get(task->dictionary, key));
}

static inline bool shore_flag(const shore_task *task, const char *key)
{
    return json_is_true(json_object_get(task->dictionary, key));
}

/* Declares a shore_scratch: an arena for one step of a long task, which is cleared when it goes out of scope. */
#define SHORE_SCRATCH(name, task) __attribute__((cleanup(shore_clear_scratch))) shore_scratch name = {(task)->host}

typedef struct {
    const shore_host *host;
    shore_arena arena;
} shore_scratch;

static inline void shore_clear_scratch(shore_scratch *scratch)
{
    scratch->host->clear(&scratch->arena);
}

#endif
