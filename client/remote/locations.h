/* A bounded cache of where objects were last seen. Thread-safe.
 *
 * It keeps a name as a hash with a secret seed, so each takes 16 bytes however long it is. What it returns is a hint.
 */
#ifndef SHORE_CLIENT_REMOTE_LOCATIONS_H
#define SHORE_CLIENT_REMOTE_LOCATIONS_H

#include <shore/builtin/catalog.h>

struct locations;

/* NULL if memory ran out. Pages are taken as they are used. */
struct locations *locations_new(size_t capacity);
void locations_destroy(struct locations *locations);

/* The id of a node, which is empty if none is known. `snapshot` may be NULL. */
shore_identity locations_find(struct locations *locations, const char *name, const char *snapshot);

/* A NULL `node` forgets the name. To make room, one that has not been used for long is forgotten. */
void locations_keep(struct locations *locations, const char *name, const char *snapshot, const char *node);

#endif
