/* Reads and writes the attributes that make an object a table. A `report` is the object's query, or NULL if there is no
 * such object. `options` are a pointer's, or NULL. */
#ifndef SHORE_CLIENT_TABLE_DIRECTORY_OBJECT_H
#define SHORE_CLIENT_TABLE_DIRECTORY_OBJECT_H

#include <string.h>

#include "pointer.h"

static inline json_t *object_attribute(json_t *report, const char *name)
{
    return json_object_get(json_object_get(report, "attributes"), name);
}

/* "" unless the object is a table. */
static inline const char *object_id(json_t *report)
{
    return member_text(object_attribute(report, TABLE_MARK), "id");
}

static inline json_int_t object_version(json_t *report)
{
    return json_integer_value(object_attribute(report, TABLE_VERSION));
}

/* Whether the object is the table that the pointer means, and no other that has taken its doid. */
static inline bool object_matches(json_t *report, const struct table *table)
{
    return strcmp(object_id(report), pointer_id(table)) == 0;
}

bool doid_is_below(const char *doid, const char *ancestor);

/* Replaces *report. A missing object or snapshot is no failure, but a table of a later format is. */
typedef shore_status object_finder(shore_t *store, const char *doid, json_t *options, json_t **report);
object_finder object_find;
object_finder object_find_with_columns;

/* Calls `visit` for each sub-object that is a table, until one fails. */
typedef shore_status object_visitor(void *context, const char *doid, json_t *report);
shore_status object_each_table(shore_t *store, const char *doid, json_t *options, json_t *report, object_visitor *visit,
                               void *context);

/* A new value for `expect`: the object is the same table, with the same version and homes. */
json_t *object_unchanged(json_t *report);

/* Puts on the table's object, with its pointer's options too. Takes over `options`. */
shore_status object_put(const struct table *table, json_t *options);

#endif
