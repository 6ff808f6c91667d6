/* The callbacks of <shore/builtin/catalog.h>, which states their contracts, by the file that has them. */
#ifndef SHORE_SQLITE_CALLBACKS_H
#define SHORE_SQLITE_CALLBACKS_H

#include <shore/builtin/catalog.h>

/* instance.c */
void catalog_close(void *instance);
shore_identity catalog_identity(void *instance);
shore_status catalog_examine(void *instance, char *detail, size_t size);

/* find.c */
shore_status catalog_pin(void *instance, uint64_t *pin);
void catalog_unpin(void *instance, uint64_t pin);
shore_status catalog_find(void *instance, shore_arena *arena, const shore_name *name, shore_run run, shore_view *view);
shore_status catalog_find_together(void *instance, shore_arena *arena, const shore_name *name, json_t *expect,
                                   const char *const *columns, size_t count, shore_run run, shore_view *views);

/* follow.c */
shore_counters catalog_counters(void *instance);
uint32_t catalog_commits(void *instance);
const _Atomic uint64_t *catalog_namings(void *instance);
void catalog_await_commit(void *instance, uint32_t seen, struct timespec deadline);

/* describe.c */
shore_status catalog_describe(void *instance, const shore_name *name, shore_omission omitted, json_t *reply);
shore_status catalog_describe_written(void *instance, const shore_name *name, shore_run run, json_t *reply);
shore_status catalog_find_attribute(void *instance, const shore_name *name, const char *key, json_t **value);
shore_status catalog_find_attributes(void *instance, int64_t column, const char *const *keys, json_t *attributes);
shore_status catalog_list_snapshots(void *instance, json_t *names);

/* receipts.c */
shore_status catalog_recall(void *instance, shore_receipt receipt, shore_outcome *outcome);

/* records.c */
void catalog_represent(void *instance);
shore_status catalog_read_records(void *instance, const char *kind, const char *name, json_t *records);
shore_status catalog_write_records(void *instance, const char *kind, json_t *records);

/* revision.c */
shore_status catalog_describe_revision(void *instance, const shore_name *name, json_t *reply);

/* put.c */
shore_status catalog_put(void *instance, const shore_put_record *put, shore_outcome *outcome);

/* transfer.c */
shore_status catalog_copy(void *instance, const shore_transfer *transfer, shore_outcome *outcome);
shore_status catalog_move(void *instance, const shore_transfer *transfer, shore_outcome *outcome);
shore_status catalog_snapshot(void *instance, const shore_name *name, shore_receipt receipt, shore_outcome *outcome);

/* remove.c */
shore_status catalog_remove(void *instance, const shore_name *name, json_t *expect, const char *revision,
                            shore_receipt receipt, bool durable, shore_outcome *outcome);

/* remove_rows.c */
shore_status catalog_remove_rows(void *instance, const shore_row_removal *removal, shore_outcome *outcome);

/* sessions.c */
shore_status catalog_begin_session(void *instance, uint64_t *session);
void catalog_end_session(void *instance, uint64_t session);
shore_status catalog_expire(void *instance);

/* reach.c */
shore_status catalog_reach_backend(void *instance, const char *backend, bool reachable);
shore_status catalog_add_backend(void *instance, const char *backend, shore_backend_kind kind,
                                 shore_identity *identity);
shore_status catalog_list_backends(void *instance, shore_arena *arena, const char ***backends, size_t *count);
shore_status catalog_uses_backend(void *instance, const char *backend, bool *used);

/* dropped.c */
shore_status catalog_list_dropped(void *instance, bool forget, json_t *list);

/* durability.c */
shore_status catalog_unsynced(void *instance, shore_arena *arena, double age, shore_location **files, size_t *count,
                              int64_t *through);
shore_status catalog_mark_synced(void *instance, int64_t through);
shore_status catalog_begin_recovery(void *instance, int64_t *after);
shore_status catalog_end_recovery(void *instance, const shore_damage *lost, size_t count);

/* verify.c */
shore_status catalog_list_extents(void *instance, shore_arena *arena, int64_t after, shore_extent **extents,
                                  size_t *count);
shore_status catalog_locate(void *instance, shore_arena *arena, const shore_damage *damage, size_t count,
                            shore_hit **hits, size_t *hit_count);
shore_status catalog_verify(void *instance);

/* visits.c */
shore_status catalog_lock_maintenance(void *instance, bool wait);
void catalog_unlock_maintenance(void *instance);
shore_status catalog_next_visit(void *instance, shore_arena *arena, bool all, shore_visit *visit);
shore_status catalog_save_visit(void *instance, const shore_visit *visit);
shore_status catalog_window(void *instance, shore_arena *arena, int64_t id, shore_run *window, shore_view *view);
shore_status catalog_replace(void *instance, int64_t id, const shore_written *added, const shore_placement *dropped,
                             size_t count);
shore_status catalog_list_columns(void *instance, shore_arena *arena, const shore_name *name,
                                  shore_named_column **columns, size_t *count);
shore_status catalog_assign_backend(void *instance, int64_t column, const char *backend);

/* garbage.c */
shore_status catalog_garbage(void *instance, shore_arena *arena, const char *backend, shore_location **garbage,
                             size_t *count, bool *more);
shore_status catalog_forget_garbage(void *instance, const shore_location *garbage, size_t count, bool untidy);
shore_status catalog_file_ranges(void *instance, shore_arena *arena, const shore_location *file, shore_locator **ranges,
                                 size_t *count);

/* writers.c */
shore_status catalog_begin_lease(void *instance, const char *backend, uint64_t *writer);
void catalog_end_lease(void *instance, uint64_t writer, bool tidy);
shore_status catalog_untidy_writers(void *instance, shore_arena *arena, const char *backend, uint64_t **writers,
                                    size_t *count);
shore_status catalog_forget_writers(void *instance, const uint64_t *writers, size_t count);

/* provenance.c */
shore_status catalog_list_recent(void *instance, shore_arena *arena, size_t most, shore_name **names, size_t *count);

/* idle.c */
shore_status catalog_list_idle(void *instance, shore_arena *arena, const char *prefix, uint64_t seconds,
                               const char ***doids, size_t *count);
shore_status catalog_remove_idle(void *instance, const char *doid, uint64_t seconds);

/* tiers.c */
shore_status catalog_occupancy(void *instance, const char *backend, shore_occupancy *occupancy);
shore_status catalog_rehouse(void *instance, const shore_written *carried, bool copies, double pace);
shore_status catalog_drop_copies(void *instance, const shore_resident *residents, size_t count);

/* residents.c */
shore_status catalog_note_readings(void *instance, const shore_reading *readings, size_t count);
shore_status catalog_list_residents(void *instance, shore_arena *arena, const shore_search *search,
                                    shore_resident **residents, size_t *count);

/* backup.c, restore.c: these are not for a working copy. */
shore_status catalog_back_up(void *instance, shore_backup_time time);
void catalog_back_up_and_close(void *instance);
shore_status catalog_restore(const shore_host *host, const char *directory, shore_restoration manner, double *made);

/* For a descriptor. */
#define CATALOG_CALLBACKS                                                                                             \
    .pin = catalog_pin, .unpin = catalog_unpin, .find = catalog_find, .describe = catalog_describe,                   \
    .counters = catalog_counters, .commits = catalog_commits, .namings = catalog_namings,                             \
    .await_commit = catalog_await_commit, .begin_session = catalog_begin_session, .end_session = catalog_end_session, \
    .begin_lease = catalog_begin_lease, .end_lease = catalog_end_lease, .put = catalog_put, .copy = catalog_copy,     \
    .move = catalog_move, .remove = catalog_remove, .snapshot = catalog_snapshot,                                     \
    .reach_backend = catalog_reach_backend, .uses_backend = catalog_uses_backend, .unsynced = catalog_unsynced,       \
    .mark_synced = catalog_mark_synced, .begin_recovery = catalog_begin_recovery,                                     \
    .end_recovery = catalog_end_recovery, .list_dropped = catalog_list_dropped, .list_extents = catalog_list_extents, \
    .locate = catalog_locate, .verify = catalog_verify, .lock_maintenance = catalog_lock_maintenance,                 \
    .unlock_maintenance = catalog_unlock_maintenance, .next_visit = catalog_next_visit,                               \
    .save_visit = catalog_save_visit, .window = catalog_window, .replace = catalog_replace, .expire = catalog_expire, \
    .garbage = catalog_garbage, .forget_garbage = catalog_forget_garbage, .untidy_writers = catalog_untidy_writers,   \
    .forget_writers = catalog_forget_writers, .file_ranges = catalog_file_ranges,                                     \
    .describe_written = catalog_describe_written, .describe_revision = catalog_describe_revision,                     \
    .remove_rows = catalog_remove_rows, .add_backend = catalog_add_backend, .list_backends = catalog_list_backends,   \
    .list_columns = catalog_list_columns, .assign_backend = catalog_assign_backend, .identity = catalog_identity,     \
    .examine = catalog_examine, .list_recent = catalog_list_recent, .list_idle = catalog_list_idle,                   \
    .remove_idle = catalog_remove_idle, .occupancy = catalog_occupancy, .note_readings = catalog_note_readings,       \
    .list_residents = catalog_list_residents, .rehouse = catalog_rehouse, .drop_copies = catalog_drop_copies,         \
    .represent = catalog_represent, .read_records = catalog_read_records, .write_records = catalog_write_records,     \
    .find_attribute = catalog_find_attribute, .list_snapshots = catalog_list_snapshots, .recall = catalog_recall,     \
    .find_together = catalog_find_together, .find_attributes = catalog_find_attributes

#endif
