/* The attributes by which, in the CF conventions, a column names others that describe it. */
#include "references.h"

#define SEPARATORS " \t\n,"

const struct reference references[] = {
    {"coordinates", RANK_COORDINATE},
    {"grid_mapping", RANK_COORDINATE},
    {"bounds", RANK_BOUNDS},
    {"climatology", RANK_BOUNDS},
    {NULL},
};

json_t *references_split(json_t *attributes, const char *key)
{
    json_auto_t *words = json_array();

    for (const char *rest = json_string_value(json_object_get(attributes, key)); rest && *rest;) {
        size_t length = strcspn(rest, SEPARATORS);

        if (length > 0 && json_array_append_new(words, json_stringn(rest, length)) != 0)
            return NULL;
        rest += length + strspn(rest + length, SEPARATORS);
    }
    return json_incref(words);
}
