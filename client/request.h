/* Turns the arguments of a call into a task dictionary. */
#ifndef SHORE_CLIENT_REQUEST_H
#define SHORE_CLIENT_REQUEST_H

#include "link.h"
#include "shore.h"

/* A new dictionary, with the options and the handle's defaults merged in. `at` and `to` may be NULL. */
shore_status request_new(struct link *link, const char *operation, const shore_ref *at, const shore_ref *to,
                         const char *options, json_t **dictionary);

/* A new dictionary like `model`, for other rows. NULL if memory ran out. */
json_t *request_for_rows(json_t *model, uint64_t row, uint64_t rows);

/* Sets `datatype` and `shape`, unless the cells are so malformed that the corrector will refuse them. */
shore_status request_describe_cells(json_t *dictionary, const shore_cells *cells);

/* Puts what was asked before this thread's error message, as in "put obs1/DATA: ...", if `status` is a failure. */
shore_status request_blame(shore_status status, const char *operation, const shore_ref *at, const shore_ref *to);

#endif
