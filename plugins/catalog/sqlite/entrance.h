/* Lets an instance into the store, unless another host has it open. */
#ifndef SHORE_SQLITE_ENTRANCE_H
#define SHORE_SQLITE_ENTRANCE_H

#include "catalog.h"

/* Maps the shared memory, prepares the tables, and takes the locks that last while the instance is open. */
shore_status entrance_enter(struct catalog *catalog);

/* Comes before connections_close. The last instance to leave a journal gives it up. */
void entrance_leave(struct catalog *catalog);

#endif
