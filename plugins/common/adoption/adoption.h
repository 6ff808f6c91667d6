/* Plans how a column and its coordinates join the columns that an object has already. */
#ifndef SHORE_ADOPTION_ADOPTION_H
#define SHORE_ADOPTION_ADOPTION_H

#include <shore/builtin/services.h>

/* Gives the `labels` of a shore_transfer between these columns, in the task's arena. The columns that `from` names
 * come with it, unless the target's object has their equals. If it has another of the name, they get a free one. */
shore_status adoption_plan(shore_task *task, const shore_name *from, const shore_name *to, json_t **labels);

#endif
