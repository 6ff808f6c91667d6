/* The life of an instance of the catalogue. */
#ifndef SHORE_SQLITE_INSTANCE_H
#define SHORE_SQLITE_INSTANCE_H

#include "catalog.h"

/* Its files are in `directory`. It takes over the journal, even if it fails. That and `moved_from` may be NULL. */
shore_status instance_open(const shore_host *host, const char *directory, struct journal *journal,
                           const char *moved_from, void **instance);

#endif
