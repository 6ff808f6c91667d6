/* Shortens steps for a column's provenance, which every query of the column returns, and every copy keeps. */
#ifndef SHORE_COMMON_ABRIDGE_H
#define SHORE_COMMON_ABRIDGE_H

#include <shore/builtin/json.h>

enum {
    LONGEST_RECORDED_VALUE = 4096
};

static inline json_t *abridge_step(json_t *step)
{
    json_auto_t *abridged = shore_json_copy(step);
    const char *key;
    json_t *value;

    json_object_foreach(step, key, value) {
        if (json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY) > LONGEST_RECORDED_VALUE &&
            json_object_set_new(abridged, key, json_string("...")) != 0)
            return NULL;
    }
    return json_incref(abridged);
}

/* Gives an entry new `steps`, if it has any, with "..." for each long value. False if memory ran out. */
static inline bool abridge_steps(json_t *entry)
{
    json_t *steps = json_object_get(entry, "steps");
    size_t index;
    json_t *step;

    if (!steps)
        return true;

    json_auto_t *abridged = json_array();
    json_array_foreach(steps, index, step) {
        if (json_array_append_new(abridged, abridge_step(step)) != 0)
            return false;
    }
    return json_object_set(entry, "steps", abridged) == 0;
}

#endif
