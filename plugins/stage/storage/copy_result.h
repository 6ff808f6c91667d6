/* The copy of a column whose transforming steps make a new one. */
#ifndef SHORE_STORAGE_COPY_RESULT_H
#define SHORE_STORAGE_COPY_RESULT_H

#include <shore/builtin/services.h>

/* Makes it in a draft, which becomes the task's source. `chosen` may be NULL. */
shore_status copy_result(shore_task *task, const shore_row_set *chosen, shore_steps *steps);

#endif
