/* Copies and moves to another store: the option `to_url`. */
#ifndef SHORE_CLIENT_CROSSING_CROSSING_H
#define SHORE_CLIENT_CROSSING_CROSSING_H

#include "../session.h"

/* `options` are the call's own, and get the handle's defaults. The handle's buffered puts have been committed. */
shore_status crossing_run(const shore_t *store, bool moving, const shore_ref *from, const shore_ref *to,
                          json_t *options);

/* For a copy into or out of a partitioned object, whose task has come back with `carry`. */
shore_status crossing_run_within(const shore_t *store, const shore_ref *from, const shore_ref *to, json_t *task,
                                 bool into);

/* Opens the store that `to_url` names. */
shore_status crossing_open_target(const shore_t *store, json_t *options, shore_t **target);

#endif
