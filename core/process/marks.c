/* The values that stand for a missing one in a column. */
#include "marks.h"

#include "../arena.h"
#include "../element.h"
#include "../error.h"

/* An import notes there what netCDF reads where a variable with no _FillValue was never written. */
#define ORIGIN "_shore_origin"

static const char *const keys[] = {"_FillValue", "missing_value", ORIGIN, NULL};

struct marks {
    shore_arena *arena;
    shore_datatype datatype;
    char *all;
    size_t count;
};

shore_status marks_describe(const shore_core *core, const shore_writing *writing, json_t *attributes)
{
    shore_status status =
        writing->column ? core->catalog->find_attributes(core->catalog_instance, writing->column, keys, attributes)
                        : SHORE_OK;

    for (const char *const *key = keys; status == SHORE_OK && *key; key++) {
        json_t *given = json_object_get(writing->attributes, *key);
        if (given && json_object_set(attributes, *key, given) != 0)
            status = fail_memory();
    }
    return status;
}

/* A value that the datatype does not hold marks nothing. A list has several, unless it is one complex number. */
static shore_status add_marks(struct marks *marks, json_t *value)
{
    shore_element element;

    shore_status status = value ? element_parse(marks->arena, value, marks->datatype, &element) : SHORE_INVALID;
    if (status == SHORE_OK) {
        marks->all = arena_grow(marks->arena, marks->all, marks->count, element.size);
        if (!marks->all)
            return SHORE_NO_MEMORY;
        memcpy(marks->all + marks->count++ * element.size, element.data, element.size);
    }
    if (status != SHORE_INVALID)
        return status;

    status = SHORE_OK;
    for (size_t i = 0; status == SHORE_OK && i < json_array_size(value); i++)
        status = add_marks(marks, json_array_get(value, i));
    return status;
}

shore_status marks_find(const shore_core *core, const shore_writing *writing, shore_datatype datatype,
                        const void **marks, size_t *count)
{
    struct marks found = {writing->arena, datatype};
    json_auto_t *attributes = json_object();

    shore_status status = attributes ? marks_describe(core, writing, attributes) : fail_memory();
    json_t *fill = json_object_get(attributes, "_FillValue");
    json_t *details = json_object_get(json_object_get(attributes, ORIGIN), "details");

    if (status == SHORE_OK)
        status = add_marks(&found, fill ? fill : json_object_get(details, "default_fill"));
    if (status == SHORE_OK)
        status = add_marks(&found, json_object_get(attributes, "missing_value"));
    *marks = found.all;
    *count = found.count;
    return status;
}
