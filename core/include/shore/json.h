/* In place of what Jansson 2.14 gets wrong when memory runs out. These fail instead. */
#ifndef SHORE_JSON_H
#define SHORE_JSON_H

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* As json_copy, which would leave members out. */
static inline json_t *shore_json_copy(json_t *value)
{
    if (!json_is_object(value) && !json_is_array(value))
        return json_copy(value);

    json_t *copy = json_is_object(value) ? json_object() : json_array();
    if ((json_is_object(value) ? json_object_update(copy, value) : json_array_extend(copy, value)) == 0)
        return copy;
    json_decref(copy);
    return NULL;
}

/* As json_dumps, which would leave parts of keys out. */
static inline char *shore_json_text(const json_t *value, size_t flags)
{
    char first[4096];
    size_t size = json_dumpb(value, first, sizeof first, flags);
    char *text = size > 0 ? (char *)malloc(size + 1) : NULL;

    if (!text)
        return NULL;
    text[size] = '\0';
    if (size <= sizeof first)
        return (char *)memcpy(text, first, size);
    if (json_dumpb(value, text, size, flags) == size)
        return text;
    free(text);
    return NULL;
}

/* As json_pack's "s*", which would leave the key out. Takes over the object, and returns it, or NULL. */
static inline json_t *shore_json_with(json_t *object, const char *key, const char *text)
{
    if (!text || json_object_set_new(object, key, json_string(text)) == 0)
        return object;
    json_decref(object);
    return NULL;
}

#endif
