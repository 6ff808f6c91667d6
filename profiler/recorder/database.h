/* The profiling database, which all handles of a store share. Trouble with it is noted in the recorder, and fails
 * nothing. */
#ifndef SHORE_RECORDER_DATABASE_H
#define SHORE_RECORDER_DATABASE_H

#include "transaction.h"

/* The caller does not hold the profile's mutex. Saving also loads, unless the recorder is stopping. */
void database_save(struct recorder *recorder);
void database_load(struct recorder *recorder);

/* The work of a transaction, in save.c and load.c. */
void save_profile(struct transaction *transaction);
void load_profile(struct transaction *transaction);

#endif
