/* `shore import --append`: joins files along a dimension, after what the object holds. */
#ifndef SHORE_COMMAND_APPEND_APPEND_H
#define SHORE_COMMAND_APPEND_APPEND_H

#include "command.h"

shore_status append_run(struct invocation *invocation);

#endif
