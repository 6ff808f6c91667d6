/* Sends a task to the daemon once, and sees it through. */
#ifndef SHORE_CLIENT_REMOTE_ATTEMPT_H
#define SHORE_CLIENT_REMOTE_ATTEMPT_H

#include "core/job.h"
#include "upload.h"

/* `upload` is NULL unless the task is a put with cells. Unless the daemon was silent, `last` is set to the message that
 * ended the attempt. If that is no reply, the job has no result, and the status is SHORE_OK. */
shore_status attempt_run(struct conversation *conversation, struct admission *admission, struct job *job,
                         const struct upload *upload, const char *text, struct letter *last);

#endif
