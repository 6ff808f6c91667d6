/* What the core does for the stages and processors that ship, and what those hand each other in a task. */
#ifndef SHORE_SERVICES_H
#define SHORE_SERVICES_H

#include <shore/builtin/catalog.h>
#include <shore/builtin/stream.h>
#include <shore/processor.h>

/* What a task asks for: the dictionary's values, checked and typed by the corrector. */
typedef struct shore_request {
    shore_name name;
    shore_run run; /* SHORE_APPEND and SHORE_ALL_ROWS stand for keys that are absent */
    shore_name to;
    uint64_t to_row;
    bool whole;          /* copy, move: an object, or all of a column */
    shore_layout given;  /* put: of the cells */
    shore_layout layout; /* of the cell of the column that is written */
    bool has_layout;     /* false if only the column can tell, since there is a slice and no cell_shape */
    bool sliced;
    uint32_t slice_axes;
    shore_range box[SHORE_MAX_DIMS]; /* a step of 0 stands for the whole axis until the column is found */
    const char *backend;             /* NULL: the column's own, or the default */
    shore_receipt receipt;
    bool durable;
    bool overwrite;
    const shore_run *ranges; /* remove_rows: as in shore_row_removal */
    size_t range_count;
    shore_omission omitted; /* query */
    bool automatic;         /* with no `backend`: the task or the configuration says "auto" */
    bool relocated;         /* copy, move: a stage has taken the source's cells to `backend` */
    bool examined;          /* copy, move: or has at least looked where they are */
    uint64_t extension;     /* put: rows that it takes in the column without writing them */
    uint32_t level;         /* get, copy: only the indices that are multiples of 2^level */
    bool reworked;          /* copy: it has steps, a level or a `where`, and so cannot share extents */
    uint64_t copied_rows;   /* copy: in the cells that the storage stage wrote */
    uint64_t draft_session; /* copy: which holds what the storage stage made of an object */
    json_t *labels;         /* copy: from the storage stage, as in shore_transfer */
} shore_request;

/* Extents on their way to a commit. The owner sets the first three fields, `by_rows` and the last three, and must call
 * end_writing. */
typedef struct shore_writing {
    shore_arena *arena;
    const char *backend; /* NULL: the default */
    bool durable;        /* unless the backend is volatile */
    shore_written written;
    struct shore_lease *lease;
    bool refused; /* the failure was the backend's, so another may do better */
    bool by_rows; /* extents are cut as if there were no tiles */
    bool batch;   /* of buffered puts, so the next may be written beside it */
    struct shore_recipe *recipe;

    json_t *steps;      /* that say how to store the cells, from sort_steps; of two with one `op` the first counts */
    int64_t column;     /* whose attributes say which values are missing; or 0 */
    json_t *attributes; /* which take precedence over those; or NULL */
} shore_writing;

/* A backend that a task's cells may go to. Each is tried only if those before it refuse. */
typedef struct {
    const char *backend;
    const char *reason; /* for the column's `last_put` */
    bool drained;       /* if it is volatile, a durable flush takes the cells elsewhere */

    /* From the storage stage, if it was tried. */
    double seconds;
    shore_status refusal;
    const char *error;
} shore_candidate;

typedef struct shore_candidates {
    shore_candidate *all;
    size_t count;
    const shore_candidate *taken; /* from the storage stage */
} shore_candidates;

/* Rows of a placement in which some of it shows. */
typedef struct {
    const shore_placement *placement;
    shore_run run;
} shore_piece;

/* What shows in a run of rows and a box. Painting the pieces in order gives the content. */
typedef struct {
    shore_piece *pieces;
    size_t piece_count;
    shore_run *gaps; /* rows with elements that were never written */
    size_t gap_count;
    shore_run *buried; /* complete rows whose pieces mostly hide each other */
    size_t buried_count;
    bool layered; /* pieces may overlap */
} shore_plan;

/* One element, as `fill` gives it. */
typedef struct {
    const void *data;
    size_t size;
} shore_element;

/* Cells of a column, to be read as a source. All that it points to outlives the source. */
typedef struct {
    const shore_view *view;
    shore_range rows;
    const shore_range *box;
    const shore_row_set *chosen;  /* takes the place of `rows`, which has all of its rows; or NULL */
    const shore_element *fill;    /* or NULL */
    bool complete;                /* without a fill: it is refused at once if any element was never written */
    _Atomic uint64_t *bytes_read; /* is added to; or NULL */
} shore_excerpt;

/* A processor, as in <shore/processor.h>, that is open as long as the store. */
typedef struct {
    const struct shore_processor *processor;
    void *instance;
} shore_worker;

/* How sort_steps treats a list. */
typedef enum {
    SHORE_STEPS_STRICT = 0,
    SHORE_STEPS_LENIENT = 1,  /* as if each step had `columns` */
    SHORE_STEPS_VERBATIM = 2, /* none may change a value */
} shore_step_manner;

typedef struct {
    json_t *transforming;
    json_t *storing;
} shore_steps;

typedef struct {
    const char *name;
    shore_backend_kind kind;
    bool packs; /* many extents into a file */
    bool publishes;
} shore_backend_traits;

typedef shore_status shore_view_visitor(void *context, const shore_view *view);

/* All elements of `box` are written in the run, for which `view` is enough. `positions` is where `box` lies in the one
 * that was asked about. */
typedef shore_status shore_written_visitor(void *context, const shore_view *view, shore_run run, const shore_range *box,
                                           const shore_range *positions);

/* `view` has the cells' rows as its run, unless they were chosen. */
typedef shore_status shore_cells_visitor(void *context, const shore_view *view, const shore_range *box,
                                         const shore_cells *cells);

/* What the core does for stages: it is the only way to a backend. */
typedef struct shore_core shore_core;
struct shore_core {
    size_t size;
    const shore_catalog *catalog;
    void *catalog_instance;
    bool automatic; /* the configuration's `backend` is "auto"; without a placer the default is then the first */

    /* Whether `rows` cells of this layout are what the buffers hold. */
    shore_status (*check_cells)(const shore_cells *cells, uint64_t rows);
    /* The same for cells that are only described, since they will come through a stream. */
    shore_status (*check_description)(const shore_cells *cells, uint64_t rows);
    /* SHORE_INVALID unless the datatype holds the value. docs/api.md says how values are written. */
    shore_status (*parse_element)(shore_arena *arena, json_t *value, shore_datatype datatype, shore_element *element);
    /* Makes a backend ready, by default the default. */
    shore_status (*check_backend)(const shore_core *core, const char *backend);
    bool (*is_configured)(const shore_core *core, const char *backend);
    /* Loads its plugin, but reaches for no storage. */
    shore_status (*describe_backend)(const shore_core *core, const char *backend, shore_backend_traits *traits);
    /* Whether it is configured and not left out. Unless it is `urgent`, also that this store has used it or has
     * called for maintenance, and that its server has not just failed. */
    bool (*is_worth_trying)(const shore_core *core, const char *backend, bool urgent);

    shore_status (*plan)(shore_arena *arena, const shore_view *view, shore_run run, const shore_range *box,
                         shore_plan *plan);
    /* Shows a run of a view as smaller views, in order of row. About `most` placements start in each. */
    shore_status (*each_window)(const shore_view *view, shore_run run, size_t most, shore_view_visitor *visit,
                                void *context);
    /* Visits what is written in a box of a view's run, in order of first row. Complete rows come whole, and once; the
     * others in boxes that may overlap. */
    shore_status (*each_written)(const shore_view *view, const shore_range *box, shore_written_visitor *visit,
                                 void *context);
    /* Reads and verifies a run and a box of a view, as shore_get does. `fill` may be NULL. Adds to *bytes_read. */
    shore_status (*read)(const shore_core *core, const shore_view *view, shore_run run, const shore_range *box,
                         const shore_element *fill, shore_cells *cells, uint64_t *bytes_read);
    /* The same in bounded memory, with the cells shown to a visitor in C order. */
    shore_status (*scan)(const shore_core *core, const shore_excerpt *excerpt, shore_cells_visitor *visit,
                         void *context);
    /* Reads all of an extent, and adds its damaged rows, which are no failure, to a list that host->grow made. */
    shore_status (*verify)(const shore_core *core, shore_arena *arena, const shore_extent *extent,
                           shore_damage **damage, size_t *count);

    /* Writes cells that fill `box`, for the rows of the runs in turn. */
    shore_status (*write)(const shore_core *core, shore_writing *writing, const shore_cells *cells,
                          const shore_range *box, const shore_run *runs, size_t count);
    /* The same in bounded memory, with the cells coming from a stream. `cells` only describes them. */
    shore_status (*write_stream)(const shore_core *core, shore_writing *writing, const shore_cells *cells,
                                 const shore_range *box, const shore_run *runs, size_t count, shore_stream *stream);
    /* The same in bounded memory, with the cells coming from a region of a source. */
    shore_status (*write_source)(const shore_core *core, shore_writing *writing, const shore_source *source,
                                 const shore_range *region, const shore_range *box, const shore_run *runs);
    /* Writes the bytes of an extent again, as one with the same id, and reads them back. */
    shore_status (*carry)(const shore_core *core, shore_writing *writing, const shore_extent *extent,
                          shore_datatype datatype);
    /* Makes what was carried durable, which for many small extents is quicker than one by one. */
    shore_status (*sync_carried)(const shore_core *core, shore_writing *writing);
    /* The part of `box` that lies in `within`: as indices of the cell, and as indices into `within`. */
    bool (*intersect)(const shore_range *box, const shore_range *within, uint32_t ndim, shore_range *in_cell,
                      shore_range *in_within);
    /* `outcome` is the status of the commit, or of what failed before it. Extents that it surely left out are removed.
     */
    void (*end_writing)(const shore_core *core, shore_writing *writing, shore_status outcome);

    /* Lets this store's present leases end with their last users, after which the collector may tidy their files. */
    void (*retire_lease)(const shore_core *core);

    /* Makes durable every commit so far, with all extents that are at least `age` seconds old and on a backend that
     * this process can reach. */
    shore_status (*settle)(const shore_core *core, double age);
    shore_status (*remove)(const shore_core *core, const char *backend, const shore_locator *locator);
    /* Each is a whole file, or a range of one that can be removed only whole. */
    shore_status (*list_files)(const shore_core *core, shore_arena *arena, const char *backend, shore_location **files,
                               size_t *count);
    /* As in <shore/backend.h>. */
    shore_status (*publish)(const shore_core *core, const char *backend, const char *name,
                            const shore_mapped_column *columns, size_t count, char *path, size_t size);

    /* Appends a check of each plugin, backend and workflow, as `doctor` reports them. */
    shore_status (*examine)(const shore_core *core, json_t *checks);

    /* Sources. */

    shore_status (*open_excerpt)(const shore_core *core, shore_arena *arena, const shore_excerpt *excerpt,
                                 const shore_source **source);
    /* A put's numbers or bools, which come from the stream unless that is NULL. */
    shore_status (*open_given)(shore_arena *arena, const shore_cells *cells, uint64_t rows, shore_stream *stream,
                               const shore_source **source);
    /* Reads all of a source as a get's result or, in bounded memory, into a stream. Then `cells` only describes it. */
    shore_status (*deliver)(const shore_core *core, const shore_source *source, shore_cells *cells,
                            shore_stream *stream);
    /* Runs step(context, 0) to step(context, count - 1) on all cores, and returns the first failure. */
    shore_status (*share)(const shore_core *core, size_t count, shore_status (*step)(void *context, size_t index),
                          void *context);

    /* Steps. */

    shore_status (*find_processor)(const shore_core *core, const char *name, shore_worker *worker);
    /* Checks a list of steps, which may be NULL, and appends those that are for a column of this name to one of two
     * lists, unless `steps` is NULL. `manner` is a sum of shore_step_manner. */
    shore_status (*sort_steps)(const shore_core *core, json_t *given, const char *column, unsigned manner,
                               const shore_steps *steps);
    /* Appends the steps with which cells of a view are stored again as they were, with no value changed. */
    shore_status (*inherit_steps)(const shore_core *core, const shore_view *view, json_t *storing);
    /* Checks the writing's steps against cells of a layout. Writing does that too. */
    shore_status (*check_steps)(const shore_core *core, shore_writing *writing, const shore_layout *layout);
    /* Adds the attributes that say which values are missing in the writing's column to an object. */
    shore_status (*describe_missing)(const shore_core *core, const shore_writing *writing, json_t *attributes);
    /* Those values, as elements in the writing's arena. */
    shore_status (*find_marks)(const shore_core *core, const shore_writing *writing, shore_datatype datatype,
                               const void **marks, size_t *count);
    /* Reads and verifies bytes of an extent's index. Adds to *bytes_read. */
    shore_status (*read_index)(const shore_core *core, const shore_extent *extent, uint64_t offset, void *buffer,
                               size_t size, _Atomic uint64_t *bytes_read);

    /* For steps. The sources that these give are labelled, and live in the task's arena. Only the task's own thread
     * calls those that take it. */

    /* An excerpt of the task's view or, if the task is spread, the same rows and box of the partitioned object. */
    shore_status (*open_subject)(shore_task *task, const shore_excerpt *excerpt, const shore_source **source);
    /* What a step names beside its input, as docs/analysis.md has it: a column's name, or an object with any of `doid`,
     * `column` and `process`. It may lie anywhere in the cluster, and the sender must have the right to read it. */
    shore_status (*open_operand)(shore_task *task, json_t *operand, const shore_source *input,
                                 const shore_source **source);
    /* Gives a source the shape of `model`: follows the picks that were made of that, and broadcasts. */
    shore_status (*align)(shore_task *task, const shore_source *model, const shore_source **source);
    /* Replaces a source by what a list of transforming steps, from sort_steps, makes of it. */
    shore_status (*transform)(shore_task *task, json_t *steps, const shore_source **source);
    /* Replaces a source by some indices of an axis. `pick` needs only its `range` or its `set`. */
    shore_status (*pick)(shore_task *task, uint32_t axis, shore_pick pick, const shore_source **source);
    /* A source that reads another, and whose labels may be changed. NULL if memory ran out. */
    shore_source *(*relabel)(shore_task *task, const shore_source *source);
    /* A set of the runs, which are in order, do not overlap, and outlive it. It needs no closing. NULL if memory ran
     * out. */
    const shore_row_set *(*make_set)(shore_arena *arena, const shore_run *runs, size_t count);
    /* The rows of a spread source that lie in a fragment. */
    shore_status (*rows_in_fragment)(shore_task *task, const shore_source *source, uint32_t fragment,
                                     const shore_row_set **rows);
    /* Replaces a spread source by one whose rows are made at their fragments' daemons. Any other stays. */
    shore_status (*gather)(shore_task *task, const shore_source **source);

    /* Reads a region of any size on all cores, into cells->data if that is not NULL, as a get does. */
    shore_status (*fetch)(const shore_core *core, const shore_source *source, const shore_range *region,
                          shore_cells *cells);
    /* Cuts a region that is not empty into parts of whole grains, with at most `most_elements` or one grain. Returns
     * their number, and gives the one at `index` as positions within the region. `grain` may be NULL. */
    size_t (*cut)(const shore_range *region, uint32_t axes, const uint64_t *grain, uint64_t most_elements, size_t index,
                  shore_range *positions);
    /* Copies the elements of `part` from an array of the region `from` to one of the region `to`. Both hold it. */
    void (*copy_part)(uint32_t axes, size_t element_size, const shore_range *part, const shore_range *from,
                      const void *source, const shore_range *to, void *target);
    /* How many threads `share` would use now: one within a step of another. */
    unsigned (*width)(const shore_core *core);
};

/* Adds to a number in the reply, which starts at 0. */
static inline shore_status shore_tally(shore_task *task, const char *key, uint64_t amount)
{
    return shore_answer(task, key,
                        json_integer(json_integer_value(json_object_get(task->reply, key)) + (json_int_t)amount));
}

/* For a task that will write to this backend. The reply names a volatile one, so that a durable flush can be refused.
 */
static inline shore_status shore_choose_backend(shore_task *task, const char *backend)
{
    shore_backend_traits traits;

    shore_status status = task->core->describe_backend(task->core, backend, &traits);
    if (status != SHORE_OK || traits.kind != SHORE_BACKEND_VOLATILE)
        return status;
    if (task->request->durable)
        return task->host->fail(SHORE_UNSUPPORTED, "the backend \"%s\" is volatile, so nothing in it is \"durable\"",
                                traits.name);
    return shore_answer(task, "volatile", json_string(traits.name));
}

/* Runs a step that looks at extents, and keeps them from the collector meanwhile. */
static inline shore_status shore_while_pinned(shore_task *task, shore_status (*step)(shore_task *, void *),
                                              void *context)
{
    const shore_core *core = task->core;
    uint64_t pin;

    shore_status status = core->catalog->pin(core->catalog_instance, &pin);
    if (status != SHORE_OK)
        return status;
    status = step(task, context);
    core->catalog->unpin(core->catalog_instance, pin);
    return status;
}

/* Has the processor `where` choose rows. */
static inline shore_status shore_choose_rows(shore_task *task, const shore_name *name, shore_run run, shore_view *view,
                                             shore_row_set **chosen)
{
    shore_worker where;

    shore_status status = task->core->find_processor(task->core, "where", &where);
    if (status == SHORE_OK && !where.processor->choose)
        return task->host->fail(SHORE_BAD_CONFIG, "the processor \"where\" chooses no rows");
    return status == SHORE_OK ? where.processor->choose(where.instance, task, name, run, view, chosen) : status;
}

/* Declares a row set that is closed when it goes out of scope. */
#define SHORE_ROW_SET __attribute__((cleanup(shore_close_row_set))) shore_row_set

static inline void shore_close_row_set(shore_row_set **set)
{
    if (*set)
        (*set)->close(*set);
}

#endif
