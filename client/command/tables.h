/* Follows a casacore table's directory to its store and its object. */
#ifndef SHORE_COMMAND_TABLES_H
#define SHORE_COMMAND_TABLES_H

#include "client/table_directory/pointer.h"
#include "command.h"

/* Whether an operand stands for a table's directory. An object in the store that --url names goes before a directory of
 * the same name, so this may open invocation->store. */
bool tables_is_meant(struct invocation *invocation, const char *name);

/* Passes on the status of a search for the object `name`. If that is a table's directory, a failure says so. */
shore_status tables_explain(shore_status status, const char *name);

/* Opens invocation->store as if --url had named the pointer's store. */
shore_status tables_open_store(struct invocation *invocation, json_t *pointer);

/* Opens the store of the table in `directory`, and claims it: a copy gets an object of its own. The caller releases
 * *pointer. */
shore_status tables_open(struct invocation *invocation, const char *directory, json_t **pointer);

/* The options that read a copy which may not be written, unless --as-of is given. NULL for any other table. */
json_t *tables_state(const struct invocation *invocation, const struct table *table);

#endif
