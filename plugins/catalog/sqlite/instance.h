/* The life of an instance of the catalogue. */
#ifndef SHORE_SQLITE_INSTANCE_H
#define SHORE_SQLITE_INSTANCE_H

#include "catalog.h"

struct catalog_settings {
    const char *moved_from; /* or NULL */
    bool backs_up;
};

/* Its files are in `directory`. It takes over the journal, even if it fails. That may be NULL. */
shore_status instance_open(const shore_host *host, const char *directory, struct journal *journal,
                           struct catalog_settings settings, void **instance);

#endif
