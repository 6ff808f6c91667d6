/* What several stages ask of the catalogue about a name. */
#ifndef SHORE_COMMON_NAMES_H
#define SHORE_COMMON_NAMES_H

#include <shore/builtin/services.h>

/* Sets *exists, to false after a failure. */
static inline shore_status name_exists(const shore_task *task, const shore_name *name, bool *exists)
{
    json_auto_t *description = json_object();

    shore_status status =
        task->core->catalog->describe(task->core->catalog_instance, name, SHORE_OMIT_COLUMNS, description);
    *exists = status == SHORE_OK;
    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}

/* Removes something that the stage itself has made, which needs no receipt and need not be durable. */
static inline shore_status name_remove(const shore_task *task, const shore_name *name)
{
    return task->core->catalog->remove(task->core->catalog_instance, name, NULL, NULL, (shore_receipt){0}, false,
                                       &(shore_outcome){0});
}

#endif
