/* Keeps a database in step with its journal. */
#ifndef SHORE_SQLITE_WORKING_COPY_H
#define SHORE_SQLITE_WORKING_COPY_H

#include "transaction.h"

/* Builds the database anew, before there is a connection to it. It is left empty if the journal is. */
shore_status working_copy_build(struct catalog *catalog);

/* Frees its memory, once the connections are closed. */
void working_copy_remove(const struct catalog *catalog);

/* Has a writing transaction's changes recorded from here on. */
void working_copy_record(struct transaction *transaction);

/* Appends them to the journal, unless the transaction has failed. Returns whether the journal has taken them. */
bool working_copy_append(struct transaction *transaction);

#endif
