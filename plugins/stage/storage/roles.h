/* What the storage stage does for each operation, in the file of that name. */
#ifndef SHORE_STORAGE_ROLES_H
#define SHORE_STORAGE_ROLES_H

#include <shore/builtin/services.h>

shore_status storage_put(void *instance, shore_task *task);
shore_status storage_get(void *instance, shore_task *task);
shore_status storage_copy(void *instance, shore_task *task);

#endif
