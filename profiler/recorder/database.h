/* The profiling database, which all handles of a store share. Trouble with it is noted in the recorder, and fails
 * nothing. */
#ifndef SHORE_RECORDER_DATABASE_H
#define SHORE_RECORDER_DATABASE_H

#include <sqlite3.h>

#include "recorder.h"

/* The caller does not hold the profile's mutex. Saving also loads, unless the recorder is stopping. */
void database_save(struct recorder *recorder);
void database_load(struct recorder *recorder);

/* For save.c and load.c: one transaction, whose first failure sticks. From then on statements do nothing. */
struct visit {
    struct recorder *recorder;
    sqlite3 *database;
    sqlite3_stmt *statement; /* the one in use */
    int code;
};

void visit_prepare(struct visit *visit, const char *sql);

/* Binds the statement's parameters: `i` is an int64_t, `f` a double and `s` a string. */
void visit_bind(struct visit *visit, const char *types, ...);

/* Whether there is another row. */
bool visit_step(struct visit *visit);

void save_profile(struct visit *visit);
void load_profile(struct visit *visit);

#endif
