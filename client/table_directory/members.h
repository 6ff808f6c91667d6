/* Reads the members of JSON objects. */
#ifndef SHORE_CLIENT_TABLE_DIRECTORY_MEMBERS_H
#define SHORE_CLIENT_TABLE_DIRECTORY_MEMBERS_H

#include <jansson.h>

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
