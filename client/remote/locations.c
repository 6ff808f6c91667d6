/* A bounded cache of where objects were last seen. */
#include "locations.h"

#include <inttypes.h>
#include <sys/param.h>
#include <xxhash.h>

enum {
    WAYS = 16
};

struct entry {
    uint64_t tag;
    uint64_t node; /* 0 if it is empty */
};

struct locations {
    pthread_mutex_t mutex;
    uint64_t seed;
    size_t set_count;
    struct entry sets[][WAYS]; /* in each, the last one used comes first */
};

struct locations *locations_new(size_t capacity)
{
    size_t set_count = howmany(capacity, WAYS);
    struct locations *locations = calloc(1, sizeof *locations + set_count * sizeof locations->sets[0]);

    if (locations) {
        pthread_mutex_init(&locations->mutex, NULL);
        arc4random_buf(&locations->seed, sizeof locations->seed);
        locations->set_count = set_count;
    }
    return locations;
}

void locations_destroy(struct locations *locations)
{
    free(locations);
}

/* With `replace`, the name gets the node. Returns the one that it had. */
static uint64_t touch(struct locations *locations, const char *name, const char *snapshot, bool replace, uint64_t node)
{
    uint64_t seed = snapshot ? XXH3_64bits_withSeed(snapshot, strlen(snapshot), locations->seed) : locations->seed;
    XXH128_hash_t hash = XXH3_128bits_withSeed(name, strlen(name), seed);
    struct entry *set = locations->sets[hash.high64 % locations->set_count];
    size_t way = 0;
    SHORE_LOCKED(&locations->mutex);

    while (way + 1 < WAYS && set[way].tag != hash.low64)
        way++;
    uint64_t earlier = set[way].tag == hash.low64 ? set[way].node : 0;
    if (earlier || node) {
        memmove(set + 1, set, way * sizeof *set);
        set[0] = (struct entry){hash.low64, replace ? node : earlier};
    }
    return earlier;
}

shore_identity locations_find(struct locations *locations, const char *name, const char *snapshot)
{
    uint64_t node = touch(locations, name, snapshot, false, 0);
    shore_identity id = {""};

    if (node)
        snprintf(id.text, sizeof id.text, "%016" PRIx64, node);
    return id;
}

void locations_keep(struct locations *locations, const char *name, const char *snapshot, const char *node)
{
    touch(locations, name, snapshot, true, node ? strtoull(node, NULL, 16) : 0);
}
