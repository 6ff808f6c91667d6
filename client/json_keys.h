/* Passes on, or lists, the keys of a JSON object. */
#ifndef SHORE_CLIENT_JSON_KEYS_H
#define SHORE_CLIENT_JSON_KEYS_H

#include <shore/plugin.h>

#include "join.h"

/* A list of keys, as copy_keys takes it. */
#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Skips those that `from` lacks. `keys` ends with NULL. Nonzero if memory ran out, or `to` is NULL. */
static inline int copy_keys(json_t *to, json_t *from, const char *const *keys)
{
    int failed = !to;

    for (; *keys; keys++) {
        json_t *value = json_object_get(from, *keys);
        failed |= value && json_object_set_nocheck(to, *keys, value) != 0;
    }
    return failed;
}

/* With commas between them. The caller frees the text; NULL if memory ran out. */
static inline char *list_keys(json_t *object)
{
    char *text = strdup("");

    for (void *next = json_object_iter(object); text && next; next = json_object_iter_next(object, next)) {
        SHORE_AUTO_FREE char *earlier = text;
        text = join(earlier, *earlier ? ", " : "", json_object_iter_key(next));
    }
    return text;
}

#endif
