/* Calls libshore with JSON values for options and reports, and makes its errors the command's. */
#ifndef SHORE_COMMAND_LIBRARY_H
#define SHORE_COMMAND_LIBRARY_H

#include "command.h"

enum store_mode {
    STORE_EXISTING,
    STORE_CREATED
};

/* Opens invocation->store. --timeout, --ack and --backend become the handle's defaults. */
shore_status library_open(struct invocation *invocation, enum store_mode mode);

/* For commands that need a configuration, but open no store: the file that is named, or NULL; and the absolute path of
 * the store, which the caller frees, or NULL if there is no such directory. */
const char *library_config_file(const struct invocation *invocation);
shore_status library_directory(const struct invocation *invocation, char **directory);

/* Takes over libshore's message, if `status` is a failure. */
shore_status library_checked(shore_status status);

/* These take over `options`, and treat NULL as a lack of memory. The caller owns what they return; `report` may be
 * NULL. */
shore_status library_put(shore_t *store, const shore_ref *at, const shore_cells *cells, uint64_t *first_row,
                         json_t *options);
shore_status library_get(shore_t *store, const shore_ref *at, shore_cells *cells, json_t *options);
shore_status library_query(shore_t *store, const char *doid, const char *column, json_t **report, json_t *options);
shore_status library_query_rows(shore_t *store, const shore_ref *at, json_t **report, json_t *options);
shore_status library_delete(shore_t *store, const char *doid, const char *column, json_t *options);
shore_status library_manage(shore_t *store, const char *operation, const char *doid, json_t **report, json_t *options);

typedef shore_status library_transfer_function(shore_t *, const shore_ref *, const shore_ref *, const char *);
/* `call` is shore_copy or shore_move. */
shore_status library_transfer(library_transfer_function *call, shore_t *store, const shore_ref *from,
                              const shore_ref *to, json_t *options);

#endif
