/* Each thread's last reply, which is turned into text only if someone asks for it. */
#ifndef SHORE_CLIENT_REPLY_H
#define SHORE_CLIENT_REPLY_H

#include "core/job.h"

void reply_clear(void);

/* The call was served from a batch or from read-ahead. */
void reply_buffered(void);

/* Keeps references to the job's dictionary and reply. */
void reply_keep(const struct job *job);

#endif
