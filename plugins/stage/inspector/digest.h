/* A digest of a column's content, whatever its backends and extents. docs/api.md defines it. */
#ifndef SHORE_INSPECTOR_DIGEST_H
#define SHORE_INSPECTOR_DIGEST_H

#define XXH_STATIC_LINKING_ONLY /* for states on the stack */
#include <xxhash.h>

#include <shore/builtin/services.h>

typedef struct {
    char text[33];
} digest_text;

digest_text digest_finish(const XXH3_state_t *state);

/* The view is of all the column's rows. */
shore_status digest_column(shore_task *task, const shore_view *view, digest_text *digest);

#endif
