/* Finds the columns that describe others, as coordinates, bounds and grid mappings do. */
#include "describers.h"

#include <fnmatch.h>

#include "../../common/adoption/references.h"

struct search {
    json_t *columns;
    const char *subject;
    json_t *found;
};

static int add_named(const struct search *search, const char *column, bool further);

/* A column names its coordinates, and those name their bounds. */
static int add_one(const struct search *search, const char *name, bool further)
{
    if (!name || !json_object_get(search->columns, name) || strcmp(name, search->subject) == 0)
        return 0;
    return json_object_set(search->found, name, json_true()) | (further ? add_named(search, name, false) : 0);
}

static int add_named(const struct search *search, const char *column, bool further)
{
    json_t *description = json_object_get(search->columns, column);
    json_t *dimension;
    size_t axis;
    int failed = 0;

    json_array_foreach(json_object_get(description, "dimensions"), axis, dimension)
        failed |= add_one(search, json_string_value(dimension), further);
    for (const struct reference *reference = references; reference->key; reference++) {
        json_auto_t *words = references_split(json_object_get(description, "attributes"), reference->key);

        failed |= !words;
        for (size_t i = 0; i < json_array_size(words); i++)
            failed |= add_one(search, json_string_value(json_array_get(words, i)), further);
    }
    return failed;
}

int describers_add(json_t *columns, const char *column, json_t *found)
{
    return add_named(&(struct search){columns, column, found}, column, true);
}

static bool singles_out(json_t *patterns, const char *column)
{
    const char *pattern = json_string_value(patterns);
    bool found = pattern && strcmp(pattern, "*") != 0 && fnmatch(pattern, column, 0) == 0;

    for (size_t i = 0; !found && i < json_array_size(patterns); i++)
        found = singles_out(json_array_get(patterns, i), column);
    return found;
}

int describers_add_all(json_t *columns, json_t *steps, json_t *found)
{
    json_auto_t *named = json_object();
    const char *column;
    json_t *value;
    json_t *step;
    size_t index;
    int failed = 0;

    json_object_foreach(columns, column, value)
        failed |= describers_add(columns, column, named);
    json_object_foreach(columns, column, value)
        failed |= json_object_get(named, column) ? 0 : describers_add(columns, column, found);
    json_object_foreach(columns, column, value) {
        json_array_foreach(steps, index, step) {
            if (singles_out(json_object_get(step, "columns"), column))
                json_object_del(found, column);
        }
    }
    return failed;
}
