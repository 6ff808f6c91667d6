/* Gives a copied directory an object of its own. */
#include "fork.h"

#include "client/library.h"
#include "homes.h"
#include "naming.h"
#include "pins.h"
#include "survey.h"

/* Names the fork, and copies the state that the table's pointer names there. *report describes that state. */
static shore_status copy_state(const struct table *table, const struct table *parent, struct table *fork,
                               json_t **report)
{
    json_auto_t *state = NULL;

    shore_status status = pin_find_state(table, &state, report);
    if (status == SHORE_OK)
        status = naming_point(fork, parent, json_object_get(table->pointer, "url"), NULL);
    if (status == SHORE_OK)
        status = library_transfer(shore_copy, table->store, &(shore_ref){pointer_doid(table)},
                                  &(shore_ref){pointer_doid(fork)}, json_incref(state));
    pin_release_state(table->store, state);
    return status;
}

/* The subtables that came along are of the moment when their parent was pinned, and not of when they were copied. */
static shore_status delete_stale(void *store, const char *doid, json_t *report)
{
    (void)report;
    return library_delete(store, doid, NULL, json_object());
}

shore_status fork_table(struct table *table, const struct table *parent)
{
    AUTO_TABLE fork = {table->directory, table->store};
    json_auto_t *report = NULL;

    shore_status status = copy_state(table, parent, &fork, &report);
    json_t *description = object_attribute(report, TABLE_DESCRIPTION);
    if (status == SHORE_OK)
        status = home_record_first(&fork, report);
    if (status == SHORE_OK)
        status = object_each_table(fork.store, pointer_doid(&fork), NULL, report, delete_stale, fork.store);
    /* Where a backup was restored over a home, the subtables that had not changed are homes of the former object. */
    if (status == SHORE_OK)
        status = survey_save(&fork, home_wrote_pointer(table) ? pointer_doid(table) : NULL, report);
    if (status == SHORE_OK)
        status = table_write_own_files(fork.directory, json_object_get(description, "files"));
    if (status == SHORE_OK)
        status = pointer_write(&fork);
    if (status != SHORE_OK)
        return status;

    pointer_release(table);
    table->pointer = json_incref(fork.pointer);
    return SHORE_OK;
}
