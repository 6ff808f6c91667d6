/* Claims the tables around a table. Locks are taken from the top of a tree down. */
#ifndef SHORE_CLIENT_TABLE_DIRECTORY_CLAIM_H
#define SHORE_CLIENT_TABLE_DIRECTORY_CLAIM_H

#include "directory.h"

/* Claims the table in whose directory this one lies, if it is in the store at the encoded `url` and can take
 * sub-objects. Otherwise parent->pointer stays NULL. The caller releases it, and frees *directory. */
shore_status claim_parent(const struct table *table, json_t *url, struct table *parent, char **directory);

/* Has the description of a claimed parent lead to the table, which is new in its directory. Otherwise attach and export
 * would not see it until the parent changes. That is also what mends a failure here. Hold no guard. */
void claim_announce(const struct table *table, const struct table *parent);

/* Like table_claim, for a caller that has claimed `parent`, or knows that there is none. Unless `abandoned` is NULL, a
 * table below that doid forks even if the directory is its home. */
shore_status claim_below(struct table *table, const struct table *parent, const char *abandoned);

#endif
