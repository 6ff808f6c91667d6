/* The file by which a directory names its object. */
#ifndef SHORE_CLIENT_TABLE_DIRECTORY_POINTER_H
#define SHORE_CLIENT_TABLE_DIRECTORY_POINTER_H

#include "directory.h"
#include "members.h"

/* Declares a table whose pointer is released when it goes out of scope. */
#define AUTO_TABLE __attribute__((cleanup(pointer_release))) struct table

static inline void pointer_release(struct table *table)
{
    json_decrefp(&table->pointer);
}

static inline const char *pointer_doid(const struct table *table)
{
    return member_text(table->pointer, "doid");
}

static inline const char *pointer_id(const struct table *table)
{
    return member_text(table->pointer, "id");
}

static inline json_int_t pointer_version(const struct table *table)
{
    return member_integer(table->pointer, "version");
}

/* NULL if it has none. */
static inline json_t *pointer_options(const struct table *table)
{
    return json_object_get(table->pointer, "options");
}

static inline bool pointer_agrees(json_t *pointer, json_t *other, const char *key)
{
    return json_equal(json_object_get(pointer, key), json_object_get(other, key));
}

/* Replaces table->pointer, in memory only. `url` is encoded. `options` may be NULL. */
shore_status pointer_make(struct table *table, json_t *url, const char *doid, const char *id, json_int_t version,
                          json_t *options);

/* Replaces table->pointer, in memory only, by one with another value for a key. Takes over `value`. */
shore_status pointer_set(struct table *table, const char *key, json_t *value);

/* Hold GUARD_BRIEF. */
shore_status pointer_write(const struct table *table);

/* Reads table->pointer again. SHORE_CHANGED if table->store is of no use for it. `changed` may be NULL. */
shore_status pointer_refresh(struct table *table, bool *changed);

/* The URL of the pointer's store, which the caller frees. It fails if that is a directory without a store. */
shore_status pointer_url(json_t *pointer, char **url);

#endif
