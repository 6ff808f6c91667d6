/* Reads typed values from a task's dictionary. Each function leaves its result alone if the key is absent. */
#ifndef SHORE_CORRECTOR_ARGUMENTS_H
#define SHORE_CORRECTOR_ARGUMENTS_H

#include "../../common/flags.h"

shore_status read_name(shore_task *task, const char *key, const char **name);
shore_status read_doid(shore_task *task, const char *key, const char **doid);

/* One that is absent is false. */
shore_status read_flag(shore_task *task, const char *key, bool *flag);

/* SHORE_TOO_LARGE unless all its rows can be numbered. */
shore_status check_run(const shore_task *task, shore_run run);

/* `row` and `rows`. */
shore_status read_run(shore_task *task, shore_run *run);

shore_status read_ack(shore_task *task, bool *durable);
shore_status read_omission(shore_task *task, shore_omission *omitted);
shore_status read_receipt(shore_task *task, shore_receipt *receipt);
shore_status read_backend(shore_task *task, shore_request *request);

/* Sets the layout's ndim and shape from a list of lengths. `what` names the list in a message. */
shore_status read_shape(shore_task *task, json_t *list, const char *what, shore_layout *layout);

/* Sets the request's `sliced`, `slice_axes` and `box`. */
shore_status read_slice(shore_task *task, shore_request *request);

#endif
