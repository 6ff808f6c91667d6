/* Follows a casacore table's directory to its store and its object. */
#ifndef SHORE_COMMAND_TABLES_H
#define SHORE_COMMAND_TABLES_H

#include "bindings/casacore/directory/pointer.h"
#include "command.h"

/* Opens invocation->store as if --url had named the pointer's store. */
shore_status tables_open_store(struct invocation *invocation, json_t *pointer);

/* Opens the store of the table in `directory`, and claims it: a copy gets an object of its own. The caller releases
 * *pointer. */
shore_status tables_open(struct invocation *invocation, const char *directory, json_t **pointer);

#endif
