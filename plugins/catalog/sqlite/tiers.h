/* What each backend holds, and the changes of place that take extents from tier to tier. */
#ifndef SHORE_SQLITE_TIERS_H
#define SHORE_SQLITE_TIERS_H

#include "transaction.h"

/* After a reboot they would only take up their tier's room. */
void tiers_forget_volatile_copies(struct transaction *transaction);

#endif
