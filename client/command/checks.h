/* A list of things that were examined, each with its verdict. */
#ifndef SHORE_COMMAND_CHECKS_H
#define SHORE_COMMAND_CHECKS_H

#include "command.h"

/* Nonzero if memory ran out. */
int checks_add(json_t *checks, const char *name, shore_status status, const char *detail);

size_t checks_count_failures(json_t *checks);

/* A line for each, or the report for --json. */
shore_status checks_print(const struct invocation *invocation, json_t *checks);

#endif
