/* Tells whether a column that an object has already can stand in for a coordinate of another. */
#include "likeness.h"

#include <sys/param.h>

#define COMPARED_BYTES SHORE_MIB(4)

/* Reads nothing unless *equal is true. */
static shore_status compare_cells(const shore_core *core, const shore_source *one, const shore_source *other,
                                  bool *equal)
{
    uint32_t axes = 1 + one->layout.ndim;
    shore_range whole[SHORE_COLUMN_AXES];
    shore_status status = SHORE_OK;

    shore_whole_region(one, whole);
    for (size_t i = 0, parts = shore_box_elements(whole, axes) > 0; status == SHORE_OK && *equal && i < parts; i++) {
        shore_range part[SHORE_COLUMN_AXES];
        shore_cells cells[2] = {0};

        parts = core->cut(whole, axes, NULL, MAX(COMPARED_BYTES / one->element_size, 1), i, part);
        status = core->fetch(core, one, part, &cells[0]);
        if (status == SHORE_OK)
            status = core->fetch(core, other, part, &cells[1]);

        size_t offsets_size = shore_offsets_size(cells, part->count);
        *equal = status == SHORE_OK && cells[0].size == cells[1].size &&
                 (cells->size == 0 || memcmp(cells[0].data, cells[1].data, cells->size) == 0) &&
                 (offsets_size == 0 || memcmp(cells[0].offsets, cells[1].offsets, offsets_size) == 0);
        for (size_t side = 0; side < SHORE_COUNT(cells); side++) {
            free(cells[side].data);
            free(cells[side].offsets);
        }
    }
    return status == SHORE_UNWRITTEN ? SHORE_OK : status;
}

/* All the meaning of a grid mapping is in its attributes. */
static bool mean_the_same(json_t *one, json_t *other)
{
    static const char *const keys[] = {"units", "calendar", "scale_factor", "add_offset"};
    bool same = true;

    if (json_object_get(one, "grid_mapping_name"))
        return json_equal(one, other);
    for (size_t i = 0; i < SHORE_COUNT(keys); i++) {
        json_t *value = json_object_get(one, keys[i]);
        same &= value ? json_equal(value, json_object_get(other, keys[i])) : !json_object_get(other, keys[i]);
    }
    return same;
}

static bool has_dimensions(const shore_source *source, json_t *dimensions)
{
    for (uint32_t axis = 0; axis <= source->layout.ndim; axis++) {
        const char *name = source->labels.axes[axis].name;
        const char *wanted = json_string_value(json_array_get(dimensions, axis));

        if (name && (!wanted || strcmp(name, wanted) != 0))
            return false;
    }
    return true;
}

shore_status likeness_compare(const shore_core *core, const shore_source *own, const shore_source *present,
                              json_t *dimensions, bool *equal)
{
    *equal = own->rows == present->rows && shore_same_layout(&own->layout, &present->layout) &&
             has_dimensions(present, dimensions) && mean_the_same(own->labels.attributes, present->labels.attributes);
    return compare_cells(core, own, present, equal);
}
