/* In place of what Jansson 2.14 gets wrong when memory runs out. These fail instead. */
#ifndef SHORE_JSON_H
#define SHORE_JSON_H

#include <jansson.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHORE_JSON_FIRST_ROOM = 512
};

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

typedef struct {
    char *text;
    size_t size;
    size_t room;
    bool failed;
} shore_json_dump;

static inline int shore_json_append(const char *bytes, size_t size, void *context)
{
    shore_json_dump *dump = (shore_json_dump *)context;

    if (!dump->failed && dump->size + size >= dump->room) {
        dump->room = 2 * (dump->size + size) + SHORE_JSON_FIRST_ROOM;
        char *larger = (char *)realloc(dump->text, dump->room);
        dump->failed = !larger;
        dump->text = larger ? larger : dump->text;
    }
    if (dump->failed)
        return -1;

    memcpy(dump->text + dump->size, bytes, size);
    dump->size += size;
    dump->text[dump->size] = '\0';
    return 0;
}

/* As json_dumps, which would leave parts of keys out. */
static inline char *shore_json_text(const json_t *value, size_t flags)
{
    shore_json_dump dump = {NULL, 0, 0, false};

    if (json_dump_callback(value, shore_json_append, &dump, flags) == 0 && !dump.failed)
        return dump.text;
    free(dump.text);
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
