/* Keeps what a transfer reads in one state, while writers go on. */
#ifndef SHORE_COMMAND_ARRAY_FROZEN_H
#define SHORE_COMMAND_ARRAY_FROZEN_H

#include "command.h"

/* Gives the options with which queries and gets see the snapshot that --as-of names, or with --live the present, or
 * else a snapshot of `doid` that vanishes with the process. The caller owns *options. */
shore_status frozen_options(const struct invocation *invocation, const char *doid, json_t **options);

/* Drops the snapshot before the process ends, so that another can be taken. */
shore_status frozen_release(const struct invocation *invocation);

#endif
