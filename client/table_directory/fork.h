/* Gives a copied directory an object of its own. */
#ifndef SHORE_CLIENT_TABLE_DIRECTORY_FORK_H
#define SHORE_CLIENT_TABLE_DIRECTORY_FORK_H

#include "directory.h"

/* Forks the table and its subtables, and changes table->pointer. `parent` may be NULL. Hold GUARD_BRIEF.
 *
 * The pointer is written last, so after a crash the directory is still a copy. Subtables that had forked by then keep
 * their objects, and the next attempt links to them. */
shore_status fork_table(struct table *table, const struct table *parent);

#endif
