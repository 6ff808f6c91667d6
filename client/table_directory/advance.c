/* Moves a table on to its next version, before it is changed. */
#include "core/error.h"
#include "guard.h"
#include "homes.h"
#include "pins.h"

/* SHORE_CHANGED if another home was faster. The pointer goes first, so that a home's is never behind its record. */
static shore_status step(struct table *table, json_t *report)
{
    shore_status status = pin_create(table->store, pointer_doid(table), report);
    if (status == SHORE_OK)
        status = pointer_set(table, "version", json_integer(object_version(report) + 1));
    if (status == SHORE_OK)
        status = pointer_write(table);
    return status == SHORE_OK ? home_record(table, report, NULL, pointer_version(table)) : status;
}

/* A pointer that is ahead of its object was left by a crash. Copies may have that version, so it needs a pin too. */
static shore_status finish_step(const struct table *table, json_t *report)
{
    shore_status status = home_record(table, report, NULL, pointer_version(table));

    return status == SHORE_OK ? SHORE_CHANGED : status;
}

static shore_status advance(struct table *table)
{
    json_auto_t *report = NULL;
    shore_status status;

    do {
        status = object_find(table->store, pointer_doid(table), NULL, &report);
        if (status != SHORE_OK)
            return status;
        if (!home_find(table, report))
            return fail(SHORE_CHANGED, "the table %s, or its object %s, was removed or replaced while it was open",
                        table->directory, pointer_doid(table));
        status = pointer_version(table) > object_version(report) ? finish_step(table, report) : step(table, report);
    } while (status == SHORE_CHANGED);
    return status;
}

shore_status table_advance(struct table *table)
{
    if (pointer_options(table))
        return SHORE_OK;

    AUTO_TABLE fresh = {table->directory, table->store, json_incref(table->pointer)};
    AUTO_GUARD guard = -1;

    shore_status status = guard_hold(table->directory, &guard);
    if (status == SHORE_OK)
        status = pointer_refresh(&fresh, NULL);
    if (status != SHORE_OK)
        return status;
    if (!pointer_agrees(fresh.pointer, table->pointer, "id") || !pointer_agrees(fresh.pointer, table->pointer, "doid"))
        return fail(SHORE_CHANGED, "the table %s was replaced while it was open", table->directory);

    status = advance(&fresh);
    return status == SHORE_OK ? pointer_set(table, "version", json_integer(pointer_version(&fresh))) : status;
}
