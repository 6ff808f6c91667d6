/* What the router does with the daemon's own store. Functions take over the JSON values that they are given, which may
 * be NULL for want of memory. */
#ifndef SHORE_P2P_LOCAL_H
#define SHORE_P2P_LOCAL_H

#include "cluster.h"

/* `snapshot` may be NULL. The caller releases *partition, which is NULL unless the object is partitioned. */
shore_status local_find(struct cluster *cluster, const char *doid, const char *snapshot, bool *found,
                        json_t **partition);

shore_status local_run(struct cluster *cluster, json_t *dictionary);

/* Durably. */
shore_status local_rename(struct cluster *cluster, const char *doid, const char *to);

/* One that is not there is no failure. */
shore_status local_delete(struct cluster *cluster, const char *doid);

/* A new reference to what a query gives with an option such as "digest". */
shore_status local_describe(struct cluster *cluster, const char *doid, const char *key, json_t **value);

/* Adds the doids of an object's sub-objects to a list, if it exists; for NULL those of the top-level objects. */
shore_status local_list(struct cluster *cluster, const char *doid, json_t *doids);

/* The same for the fragments below a doid such as FRAGMENTS. */
shore_status local_list_fragments(struct cluster *cluster, const char *doid, json_t *doids);

/* Adds all units to a list. */
shore_status local_list_units(struct cluster *cluster, json_t *units);

/* A new list of the names of the snapshots, those of fragments too. */
shore_status local_list_snapshots(struct cluster *cluster, json_t **names);

/* A new object with the record that is named, if there is one, or for NULL with all of that kind. */
shore_status local_read_records(struct cluster *cluster, const char *kind, const char *name, json_t **records);
shore_status local_write_records(struct cluster *cluster, const char *kind, json_t *records);
shore_status local_write_record(struct cluster *cluster, const char *kind, const char *name, json_t *value);

#endif
