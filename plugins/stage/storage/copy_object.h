/* The copy of an object with `where` or `process`. */
#ifndef SHORE_STORAGE_COPY_OBJECT_H
#define SHORE_STORAGE_COPY_OBJECT_H

#include <shore/builtin/services.h>

/* Makes it in a draft, which becomes the task's source. `transforming` has those of the task's steps that are. */
shore_status copy_object(shore_task *task, json_t *transforming);

#endif
