/* Keeps the dimensions of a group, which in SHORE are only names on the axes of columns. */
#include "dimensions.h"

#include <inttypes.h>
#include <stdio.h>

static int describe_each(int group, const int *ids, int count, json_t *lengths)
{
    int error = NC_NOERR;

    for (int i = 0; !error && i < count; i++) {
        char name[NC_MAX_NAME + 1];
        size_t length;
        error = nc_inq_dim(group, ids[i], name, &length);
        if (!error && json_object_set_new(lengths, name, json_integer((json_int_t)length)) != 0)
            error = NC_EBADNAME;
    }
    return error;
}

int dimensions_describe(int group, json_t *details)
{
    json_auto_t *lengths = json_object();
    json_auto_t *unlimited = json_array();
    int count = 0;

    int error = nc_inq_dimids(group, &count, NULL, false);
    SHORE_AUTO_FREE int *ids = calloc((size_t)count + 1, sizeof *ids);
    if (!error)
        error = ids ? nc_inq_dimids(group, NULL, ids, false) : NC_ENOMEM;
    if (!error)
        error = describe_each(group, ids, count, lengths);
    if (!error)
        error = nc_inq_unlimdims(group, &count, ids);

    for (int i = 0; !error && i < count; i++) {
        char name[NC_MAX_NAME + 1] = "";
        error = nc_inq_dimname(group, ids[i], name);
        json_array_append_new(unlimited, json_string(name));
    }
    if (!error && json_object_update_new(details, json_pack("{sO sO}", "dimensions", lengths, "unlimited", unlimited)))
        return NC_ENOMEM;
    return error;
}

static const char *name_of_axis(const shore_dataset *dataset, uint32_t axis)
{
    return json_string_value(json_array_get(json_object_get(dataset->metadata, "dimensions"), axis));
}

void dimensions_note(const shore_dataset *dataset, json_t *used)
{
    for (uint32_t axis = 0; axis < dataset->rank; axis++) {
        const char *name = name_of_axis(dataset, axis);
        if (name && !json_object_get(used, name))
            json_object_set_new(used, name, json_integer((json_int_t)dataset->shape[axis]));
    }
}

/* Ids count up from 0 through the whole file. To netCDF, a length of 0 means unlimited. */
static int define(struct dimensions *dimensions, int group, const char *name, uint64_t length, bool unlimited, int *id)
{
    int error = nc_def_dim(group, name, unlimited ? NC_UNLIMITED : length, id);

    if (!error && json_array_append_new(dimensions->lengths, json_integer((json_int_t)length)) != 0)
        return NC_ENOMEM;
    return error;
}

static bool is_listed(json_t *list, const char *name)
{
    size_t index;
    json_t *entry;

    json_array_foreach(list, index, entry) {
        if (json_is_string(entry) && strcmp(json_string_value(entry), name) == 0)
            return true;
    }
    return false;
}

int dimensions_restore(struct dimensions *dimensions, int group, json_t *details, json_t *used)
{
    const char *name;
    json_t *length;

    json_object_foreach(json_object_get(details, "dimensions"), name, length) {
        json_t *present = json_object_get(used, name);
        int error = define(dimensions, group, name, (uint64_t)json_integer_value(present ? present : length),
                           is_listed(json_object_get(details, "unlimited"), name), &(int){0});
        if (error)
            return error;
    }
    return NC_NOERR;
}

/* NC_ENAMEINUSE if the group itself has a dimension of this name and another length. One of a parent is hidden. */
static int find_or_define(struct dimensions *dimensions, int group, const char *name, uint64_t length, int *id)
{
    if (nc_inq_dimid(group, name, id) == NC_NOERR &&
        (uint64_t)json_integer_value(json_array_get(dimensions->lengths, (size_t)*id)) == length)
        return NC_NOERR;
    return define(dimensions, group, name, length, false, id);
}

static int choose(struct dimensions *dimensions, int group, const shore_dataset *dataset, uint32_t axis, int *id)
{
    const char *given = name_of_axis(dataset, axis);
    uint64_t length = dataset->shape[axis];
    char made[NC_MAX_NAME + 1] = "row";
    char other[NC_MAX_NAME + 1];

    if (axis > 0)
        snprintf(made, sizeof made, "%.200s_axis%" PRIu32, dataset->name, axis);
    int error = find_or_define(dimensions, group, given ? given : made, length, id);
    if (error != NC_ENAMEINUSE)
        return error;

    snprintf(other, sizeof other, "%.220s_%" PRIu64, given ? given : made, length);
    if (given)
        dimensions->exporter->warn("wrote the dimension %s of %s as %s, since it has another length elsewhere", given,
                                   dataset->name, other);
    return find_or_define(dimensions, group, other, length, id);
}

int dimensions_choose(struct dimensions *dimensions, int group, const shore_dataset *dataset, int *ids)
{
    int error = NC_NOERR;

    for (uint32_t axis = 0; !error && axis < dataset->rank; axis++)
        error = choose(dimensions, group, dataset, axis, &ids[axis]);
    return error;
}
