/* Decides which tables and pins no directory needs, and drops them. */
#ifndef SHORE_CLIENT_TABLE_DIRECTORY_GARBAGE_H
#define SHORE_CLIENT_TABLE_DIRECTORY_GARBAGE_H

#include "census.h"

/* Starts zeroed. */
struct garbage {
    struct census unneeded; /* without the tables that go with one above them */
    json_t *unread;         /* as in `struct findings`; NULL if there was no need to search */
};

#define AUTO_GARBAGE __attribute__((cleanup(garbage_clear))) struct garbage

/* Searches the directories, of which the list ends with NULL, or if it is empty the file systems of this host. */
shore_status garbage_find(shore_t *store, char *const *directories, struct garbage *garbage);

/* Searches again, and drops what is still garbage and has not changed. The rest is taken out of `garbage`. */
shore_status garbage_drop(shore_t *store, char *const *directories, struct garbage *garbage);

static inline bool garbage_is_empty(const struct garbage *garbage)
{
    return json_object_size(garbage->unneeded.tables) + json_object_size(garbage->unneeded.pins) == 0;
}

void garbage_clear(struct garbage *garbage);

#endif
