/* What a change adds to the provenance of the columns that it writes. */
#ifndef SHORE_COMMIT_PROVENANCE_H
#define SHORE_COMMIT_PROVENANCE_H

#include <shore/builtin/services.h>

/* A new entry, or NULL if the task writes no cells and names no provenance. */
shore_status provenance_of(shore_task *task, json_t **entry);

#endif
