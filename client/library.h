/* Calls libshore with JSON values for options and reports, and makes its errors the caller's. */
#ifndef SHORE_CLIENT_LIBRARY_H
#define SHORE_CLIENT_LIBRARY_H

#include <shore.h>

#include "core/error.h"

/* Opening would create the store, and a mistyped path would then look like an empty one. `advice` ends the message. */
shore_status library_require_store(const char *url, const char *advice);

/* Takes over libshore's message, if `status` is a failure. */
shore_status library_checked(shore_status status);

/* This thread's last reply as a new object; NULL if memory ran out. */
json_t *library_reply(void);

/* These take over `options`, and treat NULL as a lack of memory. The caller owns what they return; `report` may be
 * NULL. */
shore_status library_connect(shore_t **store, const char *url, json_t *options);
shore_status library_put(shore_t *store, const shore_ref *at, const shore_cells *cells, uint64_t *first_row,
                         json_t *options);
shore_status library_get(shore_t *store, const shore_ref *at, shore_cells *cells, json_t *options);
shore_status library_query(shore_t *store, const char *doid, const char *column, json_t **report, json_t *options);
shore_status library_query_rows(shore_t *store, const shore_ref *at, json_t **report, json_t *options);
shore_status library_delete(shore_t *store, const char *doid, const char *column, json_t *options);
shore_status library_manage_at(shore_t *store, const char *operation, const shore_ref *at, json_t **report,
                               json_t *options);
shore_status library_manage(shore_t *store, const char *operation, const char *doid, json_t **report, json_t *options);

typedef shore_status library_transfer_function(shore_t *, const shore_ref *, const shore_ref *, const char *);
/* `call` is shore_copy or shore_move. */
shore_status library_transfer(library_transfer_function *call, shore_t *store, const shore_ref *from,
                              const shore_ref *to, json_t *options);

#endif
