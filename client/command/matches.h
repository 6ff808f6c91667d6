/* Finds the objects whose doids match a shell pattern. */
#ifndef SHORE_COMMAND_MATCHES_H
#define SHORE_COMMAND_MATCHES_H

#include "command.h"

/* Adds them to an object as keys, in order of name, each with whether it has the column. As in a shell, `*` matches
 * within one part of a doid, and a part `**` matches any number of parts. */
shore_status matches_find(const struct invocation *invocation, const char *pattern, const char *column, json_t *found);

#endif
