/* A catalogue holds names, attributes, extents and placements, and is the store's only commit point.
 *
 * Each callback is one transaction. Its results live in the arena that it is given, or are new JSON references. A
 * catalogue has the thread model SHORE_THREADS_PARALLEL, and every callback but `back_up` and `restore` is required.
 *
 * `expect` is NULL, or the values that attributes of the named object must have, with null for those that it must lack.
 * Otherwise the transaction fails with SHORE_CHANGED, unless it repeats a change that was made.
 */
#ifndef SHORE_CATALOG_H
#define SHORE_CATALOG_H

#include <stdatomic.h>

#include <shore/backend.h>
#include <shore/builtin/json.h>
#include <shore/builtin/placement.h>

/* 16 random hexadecimal digits. */
typedef struct {
    char text[17];
} shore_identity;

typedef struct {
    int64_t id;
    shore_layout layout;
    uint64_t rows;
    const char *backend; /* the one that it was given by name, or NULL */
    const char *on_put;  /* its recorded steps, as JSON lists; or NULL */
    const char *on_get;
} shore_column;

typedef struct {
    shore_name name;
    shore_column column;
} shore_named_column;

/* Of the name of the top-level object, with which the doid begins. */
static inline size_t shore_top_level_length(const char *doid)
{
    return strcspn(doid, "/");
}

/* The prefix "obs" covers obs and obs/raw, but not obs2; "obs*" covers them all. No doid stands for the whole store. */
static inline bool shore_covers(const char *prefix, const char *doid)
{
    size_t length = strlen(prefix);

    if (length > 0 && prefix[length - 1] == '*')
        return doid ? strncmp(doid, prefix, length - 1) == 0 : length == 1;
    if (length > 0 && prefix[length - 1] == '/')
        length--;
    return doid && strncmp(doid, prefix, length) == 0 && (doid[length] == '\0' || doid[length] == '/');
}

/* One that could cover no doid, or looks like a pattern and is none, would silently do nothing. */
static inline bool shore_is_prefix(const char *prefix)
{
    return prefix && *prefix && *prefix != '/' && !strstr(prefix, "//") && strcspn(prefix, "*") + 1 >= strlen(prefix);
}

/* The name of a snapshot that a published file points into starts with this. Compaction passes over its columns. */
#define SHORE_PUBLISHED "published:"

static inline bool shore_is_published(const char *snapshot)
{
    return strncmp(snapshot, SHORE_PUBLISHED, strlen(SHORE_PUBLISHED)) == 0;
}

/* A doid that starts with a slash is an inner one, which only a router uses. A query of the store shows none. */
static inline bool shore_is_inner(const char *doid)
{
    return doid && *doid == '/';
}

/* The attribute of a top-level object that says how it is partitioned, and under which `id` its fragments are kept. */
#define SHORE_PARTITION "shore:partition"

/* The column in which one that is partitioned by a key has the place of each row. */
#define SHORE_PLACES "shore:places"

/* Kinds of record that the catalogue acts on. With one of the first, the store is a node of a cluster. It adds one of
 * the second, named by that id, when a partitioned object is deleted. */
#define SHORE_NODE_RECORD "node"
#define SHORE_UNUSED_RECORD "unused"

/* Tells, without a task, whether what was read from a column is still its present content. */
typedef struct {
    uint64_t sequence;               /* of the last commit that the reader saw */
    const _Atomic uint64_t *changed; /* rises above it before a later change is visible; NULL if there is no telling */
    bool only_a_hint;                /* another host may take over and commit unseen, so nothing is to be read ahead */
} shore_stamp;

/* Rows of a column as one transaction saw them. */
typedef struct shore_view {
    shore_column column;
    shore_run run;
    shore_placement *placements; /* all that reach into the run, in any order */
    size_t count;
    shore_stamp stamp;
} shore_view;

/* Makes a change happen at most once: it is left out if one with this id, and this serial or a later one, was made
 * within a day. */
typedef struct {
    const char *id; /* NULL: it always happens */
    uint64_t serial;
} shore_receipt;

/* What a query leaves out. Each leaves out more than the one before. */
typedef enum {
    SHORE_OMIT_NOTHING,
    SHORE_OMIT_STORAGE, /* the bytes, backends, extents and provenance of columns */
    SHORE_OMIT_COLUMNS,
} shore_omission;

/* How soon a change wants compaction and collection. */
typedef enum {
    SHORE_MAINTAIN_LATER,
    SHORE_MAINTAIN_SOON,
    SHORE_MAINTAIN_NOW, /* dead space is outrunning the background thread, so the writer pays */
} shore_urgency;

typedef enum {
    SHORE_BACKUP_OVERDUE, /* no writer has seen to it for long */
    SHORE_BACKUP_DUE,     /* it costs little beside the time since the last, or beside the space that it frees */
    SHORE_BACKUP_SOON,    /* unless the last one is being copied */
    SHORE_BACKUP_NOW,     /* or else fail */
} shore_backup_time;

/* After the first two, `file_ranges` is busy for a week, or until `list_dropped` forgets: a catalogue that is found or
 * mended may know more cells. */
typedef enum {
    SHORE_RESTORE_LOST,
    SHORE_RESTORE_OVER, /* a catalogue that is there is set aside */
    SHORE_RESTORE_COPY, /* the directory never had one */
} shore_restoration;

/* Extents that were written under one lease and wait for their commit. Later placements lie above earlier ones.
 * Those of one extent follow each other, and show each of its rows once, in order. */
typedef struct {
    uint64_t writer;
    shore_placement *placements;
    size_t count;
} shore_written;

/* Where a put's cells went, and why, as a column's `last_put` tells. */
typedef struct {
    const char *backend; /* NULL: there were none */
    const char *reason;
    uint64_t size;
} shore_landing;

/* A put. With no column it is the object that gets the attributes, and the rows are reserved. */
typedef struct {
    shore_name name;
    const shore_layout *layout; /* NULL: the column must exist */
    uint64_t row;               /* where row 0 of the placements goes, or SHORE_APPEND */
    uint64_t rows;              /* one past their last row */
    shore_written written;
    const char *backend;
    json_t *attributes;
    json_t *attribute_types;
    json_t *remove_attributes;
    json_t *dimensions;
    shore_receipt receipt;
    bool durable;
    json_t *expect;
    /* The cells are whole, and go only to rows of which nothing is written, by this put's earlier placements either. */
    bool only_gaps;
    json_t *provenance; /* an entry for the column's, without its times; or NULL */
    shore_landing landing;
    json_t *on_put; /* take the place of the column's, unless they are NULL */
    json_t *on_get;
} shore_put_record;

/* A copy or a move. */
typedef struct {
    shore_name from;
    shore_name to;
    shore_run run;       /* of the source, unless it is whole */
    uint64_t to_row;     /* or SHORE_APPEND */
    bool whole;          /* an object, or all of a column with its attributes */
    const char *backend; /* SHORE_UNSUPPORTED if the source has extents on any other, unless they are written anew */
    bool examined;       /* it had none a moment ago, so that is SHORE_CHANGED */
    shore_receipt receipt;
    bool overwrite;
    bool durable; /* SHORE_UNSUPPORTED if the target would have extents on a volatile backend */
    /* If not NULL, the cells of the run were written anew with this layout, and take the place of the source's. */
    const shore_layout *layout;
    shore_written written;
    json_t *expect;          /* move: of the source */
    json_t *provenance;      /* as for a put, for each column of the target */
    const char *to_revision; /* move: SHORE_CHANGED unless the target has this revision; or NULL */
    uint64_t rows;           /* with `layout`: that the new cells take in the target */
    json_t *on_put;          /* with `layout`: as for a put */
    json_t *on_get;
    /* With `whole`, of a column: the target's `dimensions`, `attributes` and `attribute_types`, in place of the
     * source's. `beside` has the same for each further column that the target's object gains, by name, with the
     * `column` of the source's object that it is a copy of. SHORE_CHANGED if one exists. Or NULL. */
    json_t *labels;
} shore_transfer;

/* Rows that leave every column of an object, whose later rows close up. */
typedef struct {
    shore_name name;
    const shore_run *ranges; /* in order; none is empty, and none overlaps another */
    size_t count;
    json_t *expect;
    json_t *attributes; /* for the object */
    json_t *attribute_types;
    shore_receipt receipt;
    bool durable;
} shore_row_removal;

typedef struct {
    uint64_t row;  /* where a put or a copy went */
    bool repeated; /* the request was applied before, so these extents were not committed */
    shore_urgency urgency;
} shore_outcome;

/* A compactor's way through one column. Any process can take it up where another left it. */
typedef struct {
    shore_column column;
    uint64_t row; /* the next to look at, or SHORE_ALL_ROWS at the end */
    uint64_t kept_placements;
    uint64_t kept_bytes;
} shore_visit;

/* Bytes in a named backend. */
typedef struct {
    int64_t id;
    const char *backend;
    shore_locator locator;
} shore_location;

/* Rows of an extent that failed verification. */
typedef struct {
    int64_t extent;
    shore_run run;
    const char *error;
    bool unreachable; /* they could not be read, and may be sound */
} shore_damage;

/* Rows of a column at which damaged rows are placed. Later placements may hide them. */
typedef struct {
    const shore_damage *damage;
    shore_name name;
    shore_run run;
    uint64_t sequence; /* of the placement */
} shore_hit;

/* What a backend holds. A copy is a second place of an extent, from which it is read if possible. */
typedef struct {
    uint64_t bytes;
    uint64_t copied_bytes; /* among them */
    double pace;           /* the last that `rehouse` was given, for any backend */
} shore_occupancy;

/* Rows of an extent that gets have covered. They add to its heat, which fades over some minutes. */
typedef struct {
    int64_t extent;
    shore_datatype datatype;
    double heat; /* 1 for all of its rows */
} shore_reading;

/* An extent is fixed if it is published, or if a column that has it was given or is pinned to the backend that it is
 * on. On a volatile one that must hold for all such columns. */
typedef enum {
    SHORE_SELECT_IDLE,   /* those on the backend that are not fixed, longest unused first; if it is volatile, oldest */
    SHORE_SELECT_ASTRAY, /* those elsewhere that are not fixed, and are pinned to it */
    SHORE_SELECT_HOT,    /* those elsewhere that have `least_heat` and no copy, hottest first */
    SHORE_SELECT_COPIED, /* those with a copy on it, coldest first */
} shore_selection;

typedef struct {
    shore_selection selection;
    const char *backend;
    json_t *rules; /* or NULL: the first whose "prefix" covers a doid pins it to its "pin", if it has one */
    double least_heat;
    size_t skipped; /* at the start */
    uint64_t size;  /* the list ends when it has so many bytes, or some thousand extents */
} shore_search;

typedef struct {
    shore_extent extent;
    shore_datatype datatype;
    double heat;
} shore_resident;

typedef struct {
    shore_plugin plugin;

    /* Reading. */

    /* No extent that a transaction sees between pin and unpin is reclaimed before unpin. */
    shore_status (*pin)(void *instance, uint64_t *pin);
    void (*unpin)(void *instance, uint64_t pin);
    shore_status (*find)(void *instance, shore_arena *arena, const shore_name *name, shore_run run, shore_view *view);
    /* The same on a condition, with a view for each of several columns of the name's object. */
    shore_status (*find_together)(void *instance, shore_arena *arena, const shore_name *name, json_t *expect,
                                  const char *const *columns, size_t count, shore_run run, shore_view *views);
    /* Adds the keys of a query's answer to `reply`. */
    shore_status (*describe)(void *instance, const shore_name *name, shore_omission omitted, json_t *reply);
    /* As describe for a column, with the `ranges` that are written within the run in place of what it stores. */
    shore_status (*describe_written)(void *instance, const shore_name *name, shore_run run, json_t *reply);
    /* Adds `revision`, a text that changes with anything in the column, or in and below the object. */
    shore_status (*describe_revision)(void *instance, const shore_name *name, json_t *reply);
    /* Adds those of the listed attributes that a column has to an object. The list ends with NULL. */
    shore_status (*find_attributes)(void *instance, int64_t column, const char *const *keys, json_t *attributes);
    /* A column, or all in and below an object, with their names. */
    shore_status (*list_columns)(void *instance, shore_arena *arena, const shore_name *name,
                                 shore_named_column **columns, size_t *count);
    /* A few public columns, the most recently written first. */
    shore_status (*list_recent)(void *instance, shore_arena *arena, size_t most, shore_name **names, size_t *count);
    /* The topmost objects that the prefix covers, in and below which nothing was written for so many seconds. */
    shore_status (*list_idle)(void *instance, shore_arena *arena, const char *prefix, uint64_t seconds,
                              const char ***doids, size_t *count);

    /* Following. */

    shore_counters (*counters)(void *instance);
    /* A number that changes after each commit. A writer that is killed may leave it as it was. */
    uint32_t (*commits)(void *instance);
    /* Returns when that is no longer `seen`, and at the deadline at the latest. */
    void (*await_commit)(void *instance, uint32_t seen, struct timespec deadline);
    /* A counter that rises when a commit that gave an object or a column its name is visible, and before `commits`
     * does. */
    const _Atomic uint64_t *(*namings)(void *instance);

    /* Writing. Only a failure with SHORE_IO leaves it open whether the change was made. */

    /* A session's drafts last while it does, which is at most as long as its process. */
    shore_status (*begin_session)(void *instance, uint64_t *session);
    void (*end_session)(void *instance, uint64_t session);
    /* Extents can be committed only while their lease lasts, which is at most as long as its process. `tidy` says that
     * all written under it was committed. */
    shore_status (*begin_lease)(void *instance, const char *backend, uint64_t *writer);
    void (*end_lease)(void *instance, uint64_t writer, bool tidy);
    shore_status (*put)(void *instance, const shore_put_record *put, shore_outcome *outcome);
    shore_status (*copy)(void *instance, const shore_transfer *transfer, shore_outcome *outcome);
    shore_status (*move)(void *instance, const shore_transfer *transfer, shore_outcome *outcome);
    /* Removes a column, an object or, if the name has no doid, its snapshot. `revision` may be NULL. */
    shore_status (*remove)(void *instance, const shore_name *name, json_t *expect, const char *revision,
                           shore_receipt receipt, bool durable, shore_outcome *outcome);
    /* Removes what list_idle has given; SHORE_CHANGED if it is no longer idle. */
    shore_status (*remove_idle)(void *instance, const char *doid, uint64_t seconds);
    shore_status (*remove_rows)(void *instance, const shore_row_removal *removal, shore_outcome *outcome);
    /* Makes a backend the one that a column's later puts go to. A column that is gone is no failure. */
    shore_status (*assign_backend)(void *instance, int64_t column, const char *backend);
    /* Creates the name's snapshot from the present state of its object, or of all objects if it has no doid.
     * An inner object may be added to a snapshot that exists. */
    shore_status (*snapshot)(void *instance, const shore_name *name, shore_receipt receipt, shore_outcome *outcome);

    /* Backends. Syncing and recovery pass over those that this instance cannot reach, and leave them to one that can.
     */

    /* Says whether this instance may reach a backend. Once tasks run, it only takes one away, and cannot fail. */
    shore_status (*reach_backend)(void *instance, const char *backend, bool reachable);
    /* Records a backend before its first use, and gives its identity. It fails if the backend's cells belong to another
     * directory, as when this is a copy of the store, since each would collect what the other needs. */
    shore_status (*add_backend)(void *instance, const char *backend, shore_backend_kind kind, shore_identity *identity);
    /* Those that were ever added. */
    shore_status (*list_backends)(void *instance, shore_arena *arena, const char ***backends, size_t *count);
    /* Whether any extent is on it. This may look at them all. */
    shore_status (*uses_backend)(void *instance, const char *backend, bool *used);

    /* Durability. */

    /* The files with extents that are at least `age` seconds old and may not be on the disk, and the last one's id. */
    shore_status (*unsynced)(void *instance, shore_arena *arena, double age, shore_location **files, size_t *count,
                             int64_t *through);
    /* Records that extents up to that id are on the disk, and makes every commit so far durable. */
    shore_status (*mark_synced)(void *instance, int64_t through);
    /* Sets *after to the id above which extents may have been lost in a reboot, or to -1 if that has been dealt with.
     */
    shore_status (*begin_recovery)(void *instance, int64_t *after);
    /* Drops, whole, the puts that these extents belong to, and records their rows. An extent is spared if it was
     * synced, or if another process has ended the recovery of its backend. */
    shore_status (*end_recovery)(void *instance, const shore_damage *lost, size_t count);
    /* Appends the recorded rows to a list, as `check` reports them, and with `forget` clears the record. */
    shore_status (*list_dropped)(void *instance, bool forget, json_t *list);

    /* Verification. */

    /* The next few extents in order of id; none at the end. */
    shore_status (*list_extents)(void *instance, shore_arena *arena, int64_t after, shore_extent **extents,
                                 size_t *count);
    /* Where the damage, which is in order of extent, is placed, drafts aside. */
    shore_status (*locate)(void *instance, shore_arena *arena, const shore_damage *damage, size_t count,
                           shore_hit **hits, size_t *hit_count);
    /* SHORE_DAMAGED unless the catalogue itself is sound. */
    shore_status (*verify)(void *instance);

    /* Compaction and collection, for whoever holds the store's one maintenance lock. */

    /* SHORE_BUSY if it is taken and `wait` is false. */
    shore_status (*lock_maintenance)(void *instance, bool wait);
    void (*unlock_maintenance)(void *instance);
    /* Begins or resumes a visit to the next column after visit->column.id that needs one or, with `all`, begins one to
     * the next column. The id is 0 at the end. */
    shore_status (*next_visit)(void *instance, shore_arena *arena, bool all, shore_visit *visit);
    shore_status (*save_visit)(void *instance, const shore_visit *visit);
    /* A view that holds, whole, every placement that starts in the window. If window->rows is SHORE_ALL_ROWS it is
     * first cut to a few thousand placements, if there are more. SHORE_NOT_FOUND if the column is gone. */
    shore_status (*window)(void *instance, shore_arena *arena, int64_t column, shore_run *window, shore_view *view);
    /* Adds placements with the sequence numbers that they carry and drops others, with no change to the content.
     * SHORE_NOT_FOUND if the column is gone, or its rows were renumbered during the visit. */
    shore_status (*replace)(void *instance, int64_t column, const shore_written *added, const shore_placement *dropped,
                            size_t count);
    /* Deletes the drafts of sessions that have ended, and forgets old receipts. */
    shore_status (*expire)(void *instance);
    /* Some extents that have no placement and no pin, in order of location. *more says that others are left. */
    shore_status (*garbage)(void *instance, shore_arena *arena, const char *backend, shore_location **garbage,
                            size_t *count, bool *more);
    /* With `untidy`, their leases count as such. */
    shore_status (*forget_garbage)(void *instance, const shore_location *garbage, size_t count, bool untidy);
    /* In order, the leases that have ended, and may have left bytes that no extent accounts for. */
    shore_status (*untidy_writers)(void *instance, shore_arena *arena, const char *backend, uint64_t **writers,
                                   size_t *count);
    shore_status (*forget_writers)(void *instance, const uint64_t *writers, size_t count);
    /* The ranges of a file that must be kept, in order. SHORE_BUSY while its lease lasts. */
    shore_status (*file_ranges)(void *instance, shore_arena *arena, const shore_location *file, shore_locator **ranges,
                                size_t *count);

    /* Tiers. The last three are for whoever holds the maintenance lock. */

    /* The first call for a backend may look at every extent. From then on, commits keep count. */
    shore_status (*occupancy)(void *instance, const char *backend, shore_occupancy *occupancy);
    shore_status (*note_readings)(void *instance, const shore_reading *readings, size_t count);
    shore_status (*list_residents)(void *instance, shore_arena *arena, const shore_search *search,
                                   shore_resident **residents, size_t *count);
    /* Each extent of `carried` is the new place of the one with its id, or with `copies` its copy. */
    shore_status (*rehouse)(void *instance, const shore_written *carried, bool copies, double pace);
    shore_status (*drop_copies)(void *instance, const shore_resident *residents, size_t count);

    /* Clusters. */

    /* Says that this instance is the node's daemon. No other can then create a top-level object. */
    void (*represent)(void *instance);
    /* Records are JSON values, by kind and name. This adds the one that is named, or all for NULL, to an object. */
    shore_status (*read_records)(void *instance, const char *kind, const char *name, json_t *records);
    /* Durably. A null removes one. */
    shore_status (*write_records)(void *instance, const char *kind, json_t *records);
    /* *value is NULL if the object lacks it. */
    shore_status (*find_attribute)(void *instance, const shore_name *name, const char *key, json_t **value);
    /* Adds the names of all public snapshots to a list. A query leaves out those of inner objects. */
    shore_status (*list_snapshots)(void *instance, json_t *names);
    /* Sets the outcome if a change with this receipt was made. */
    shore_status (*recall)(void *instance, shore_receipt receipt, shore_outcome *outcome);

    /* Itself. */

    /* It is kept on a server, so that the store's directory need hold nothing. */
    bool remote;
    /* Its own, which ties the store's directory to it. */
    shore_identity (*identity)(void *instance);
    /* Tells whether the catalogue can be written now, with one line for `shore doctor`. */
    shore_status (*examine)(void *instance, char *detail, size_t size);

    /* Backups. Both are NULL if its server keeps those. Garbage that the backup still needs is not handed out. */

    /* Makes a new one if anything has changed, and it is time. */
    shore_status (*back_up)(void *instance, shore_backup_time time);
    /* Makes the backup the catalogue of a store that nobody has open, and gives the Unix time of its file. */
    shore_status (*restore)(const shore_host *host, const char *directory, shore_restoration manner, double *made);
} shore_catalog;

#endif
