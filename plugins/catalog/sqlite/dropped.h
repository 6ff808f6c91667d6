/* The record of the rows whose puts were dropped after a reboot. */
#ifndef SHORE_SQLITE_DROPPED_H
#define SHORE_SQLITE_DROPPED_H

#include "transaction.h"

/* Records and logs the rows that a statement gives as column, row and rows, in that order. Runs that meet are joined.
 */
void dropped_record(struct transaction *transaction, sqlite3_stmt *placements);

#endif
