/* The rows and the box that a get or a copy asks of its view, at its level. */
#ifndef SHORE_STORAGE_EXCERPT_H
#define SHORE_STORAGE_EXCERPT_H

#include <shore/builtin/services.h>

/* `box` is room for the box. What is read counts towards the task's `bytes_read`. `chosen` may be NULL. */
shore_excerpt excerpt_of_task(shore_task *task, const shore_row_set *chosen, shore_range *box);

#endif
