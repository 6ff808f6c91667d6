/* Puts file names, which need not be UTF-8, into JSON strings, and reads the members of JSON objects. */
#ifndef SHORE_CASACORE_TEXT_H
#define SHORE_CASACORE_TEXT_H

#include "directory.h"

/* A name or a path as UTF-8, and back. Ordinary text stays as it is. In any other, each byte beyond ASCII becomes one
 * of the private characters U+EF80 to U+EFFF. The caller frees the result, which is NULL if memory ran out. */
char *name_encode(const char *name);
char *name_decode(const char *text);

/* The encoded name as a new JSON string, or NULL. */
json_t *name_to_json(const char *name);

/* A member of a JSON object; "" unless it is a string. */
static inline const char *member_text(json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

static inline json_int_t member_integer(json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

#endif
