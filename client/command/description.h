/* Prints the result of a query for people. */
#ifndef SHORE_COMMAND_DESCRIPTION_H
#define SHORE_COMMAND_DESCRIPTION_H

#include "command.h"

/* `column` is NULL if the query is of an object or of the store. */
shore_status description_print(json_t *report, const char *column);

#endif
