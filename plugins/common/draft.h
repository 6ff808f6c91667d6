/* The drafts in which a copy is made, before the commit stage takes it to its target. */
#ifndef SHORE_COMMON_DRAFT_H
#define SHORE_COMMON_DRAFT_H

#include <shore/builtin/services.h>

/* A draft has a session of its own, in which all that it holds lies within this object. */
#define DRAFT "copy"

/* Makes one with a copy of an object. *session starts as 0, and whatever the result the caller calls draft_end. */
shore_status draft_begin(const shore_task *task, const shore_name *from, uint64_t *session);

/* Removes it, unless the session is 0, and leaves this thread's error as it is. */
void draft_end(const shore_task *task, uint64_t session);

/* The commit would refuse the task's target too, but only after all the work. Concludes a task that is a repeat. */
shore_status draft_require_vacancy(shore_task *task);

/* Makes an object or a column of the task's draft its source. With the option `for_carriage`, the target becomes a
 * snapshot of the sender's own. */
shore_status draft_hand_on(shore_task *task, const shore_name *made);

#endif
