/* Finds the extents that a reader needs, and keeps them from the collector meanwhile. */
#include <sys/param.h>

#include "attributes.h"
#include "callbacks.h"
#include "extents.h"
#include "loans.h"

shore_status catalog_pin(void *instance, uint64_t *pin)
{
    struct catalog *catalog = instance;

    *pin = catalog->seen;
    return locks_pin(&catalog->locks, *pin);
}

void catalog_unpin(void *instance, uint64_t pin)
{
    locks_unpin(&((struct catalog *)instance)->locks, pin);
}

shore_status catalog_find(void *instance, shore_arena *arena, const shore_name *name, shore_run run, shore_view *view)
{
    return catalog_find_together(instance, arena, name, NULL, &name->column, 1, run, view);
}

shore_status catalog_find_together(void *instance, shore_arena *arena, const shore_name *name, json_t *expect,
                                   const char *const *columns, size_t count, shore_run run, shore_view *views)
{
    struct transaction transaction;

    transaction_read(&transaction, instance);
    attributes_expect(&transaction, name, expect);
    int64_t object = names_object(&transaction, name, IF_ABSENT_FAIL);

    for (size_t i = 0; i < count; i++) {
        struct column column = names_column(&transaction, arena, object, columns[i], IF_ABSENT_FAIL);
        shore_run rows = {run.row, run.rows == SHORE_ALL_ROWS ? MAX(column.public.rows, run.row) - run.row : run.rows};

        if (name->session && name->snapshot)
            loans_view(&transaction, arena, &column, rows, &views[i]);
        else
            extents_view(&transaction, arena, &column, rows, &views[i]);
    }
    return transaction_end(&transaction);
}
