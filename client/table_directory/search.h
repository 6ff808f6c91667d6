/* Searches file systems for the directories of tables. */
#ifndef SHORE_CLIENT_TABLE_DIRECTORY_SEARCH_H
#define SHORE_CLIENT_TABLE_DIRECTORY_SEARCH_H

#include "directory.h"

/* Starts zeroed. The store that a pointer names does not count, since one store has many URLs. */
struct findings {
    json_t *pointers; /* by table id, a list of them. `home` is left out where it is not the directory's identity */
    json_t *nameless; /* as keys, the identities of tables' directories whose pointer is missing or unreadable */
    json_t *unread;   /* a list of the paths that it was not permitted to read */
};

#define AUTO_FINDINGS __attribute__((cleanup(findings_clear))) struct findings

/* Searches these directories, which must exist, and all that is mounted below them. The list ends with NULL. Symbolic
 * links within them are not followed. */
shore_status search_directories(struct findings *findings, char *const *directories);

/* Searches every local file system, and each other one that holds a path from the list `paths`. */
shore_status search_file_systems(struct findings *findings, json_t *paths);

void findings_clear(struct findings *findings);

#endif
