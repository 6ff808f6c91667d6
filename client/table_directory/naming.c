/* Chooses the doid of a new table, and clears it of an earlier one. */
#include "naming.h"

#include <errno.h>

#include "client/file_names.h"
#include "client/join.h"
#include "client/library.h"
#include "homes.h"
#include "pins.h"

static shore_status pin_tree(void *store, const char *doid, json_t *report)
{
    shore_status status = pin_create(store, doid, report);

    return status == SHORE_OK ? object_each_table(store, doid, NULL, report, pin_tree, store) : status;
}

/* Directories that were moved or copied may still name the occupant, and will fork from its pins. */
static shore_status evict(shore_t *store, const char *doid, json_t *report, json_t *options)
{
    json_auto_t *removal = json_pack("{so}", "expect", object_unchanged(report));

    if (options && json_object_update(removal, options) != 0)
        return fail_memory();
    shore_status status = options ? SHORE_OK : pin_tree(store, doid, report);
    return status == SHORE_OK ? library_delete(store, doid, NULL, json_incref(removal)) : status;
}

/* SHORE_EXISTS if the doid is in use. */
static shore_status vacate(const struct table *table, const char *doid, json_t *options)
{
    json_auto_t *report = NULL;
    struct identity own;

    shore_status status = object_find(table->store, doid, options, &report);
    if (status != SHORE_OK || !report)
        return status;
    status = identity_read(table->directory, &own);
    if (status != SHORE_OK)
        return status;

    if (!*object_id(report) || home_may_remain(doid, report, own.text))
        return SHORE_EXISTS;
    status = evict(table->store, doid, report, options);
    return status == SHORE_CHANGED ? SHORE_EXISTS : status;
}

static shore_status choose_below(const struct table *table, const struct table *parent, const char *id, char **doid)
{
    SHORE_AUTO_FREE char *path = realpath(table->directory, NULL);
    if (!path)
        return fail_errno(errno, "cannot resolve %s", table->directory);

    SHORE_AUTO_FREE char *name = name_encode(strrchr(path, '/') + 1);
    SHORE_AUTO_FREE char *plain = name ? join(pointer_doid(parent), "/", name) : NULL;
    if (!plain)
        return fail_memory();

    shore_status status = vacate(table, plain, pointer_options(parent));
    if (status != SHORE_OK && status != SHORE_EXISTS)
        return status;
    *doid = status == SHORE_OK ? strdup(plain) : join(plain, "~", id);
    return SHORE_OK;
}

shore_status naming_point(struct table *table, const struct table *parent, json_t *url, json_t *options)
{
    SHORE_AUTO_FREE char *doid = NULL;
    json_auto_t *id = table_new_id();
    shore_status status = SHORE_OK;

    if (!id)
        return SHORE_IO;
    if (parent)
        status = choose_below(table, parent, json_string_value(id), &doid);
    else
        doid = join(TABLE_ROOT, "/", json_string_value(id));
    if (status != SHORE_OK)
        return status;
    return pointer_make(table, url, doid, json_string_value(id), 0, parent ? pointer_options(parent) : options);
}
