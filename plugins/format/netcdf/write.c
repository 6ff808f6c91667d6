/* Exports an object and its sub-objects as a netCDF file.
 *
 * All is defined before any value is written, since the classic formats would otherwise move the data each time. */
#include "write.h"

#include <errno.h>
#include <sys/param.h>

#include "types.h"

struct group {
    struct target *target;
    const char *object;
    int id;
    int variables; /* written so far, and so the id of the next */
};

struct variable {
    const struct group *group;
    const char *path;
    int id;
    size_t element_size; /* of a sequence */
};

typedef shore_status group_function(struct group *group, json_t *description);

/* Chunks and compression are kept while the shape still suits them. */
static int define_storage(const struct group *group, int id, const shore_dataset *dataset)
{
    json_t *chunks = shore_type_detail(dataset->type, "chunks");
    int level = (int)json_integer_value(shore_type_detail(dataset->type, "deflate"));
    bool shuffle = json_is_true(shore_type_detail(dataset->type, "shuffle"));
    size_t lengths[SHORE_MAX_AXES];

    if (!(group->target->mode & NC_NETCDF4))
        return NC_NOERR;
    if (shore_type_detail(dataset->type, "unfilled"))
        nc_def_var_fill(group->id, id, NC_NOFILL, NULL);
    if (dataset->rank == 0 || json_array_size(chunks) != dataset->rank)
        return NC_NOERR;

    for (uint32_t axis = 0; axis < dataset->rank; axis++)
        lengths[axis] = (size_t)json_integer_value(json_array_get(chunks, axis));
    int error = nc_def_var_chunking(group->id, id, NC_CHUNKED, lengths);
    if (error && error != NC_EBADCHUNK)
        return error;
    return level > 0 || shuffle ? nc_def_var_deflate(group->id, id, shuffle, level > 0, level) : NC_NOERR;
}

static int define_array(const struct group *group, const shore_dataset *dataset, int *id)
{
    json_auto_t *type = type_adapt(dataset->type);
    int dimensions[SHORE_MAX_AXES];
    nc_type type_id;

    int error = type ? type_define(group->id, type, dataset->name, &type_id) : NC_ENOMEM;
    if (!error)
        error = dimensions_choose(&group->target->dimensions, group->id, dataset, dimensions);
    if (!error)
        error = nc_def_var(group->id, dataset->name, type_id, (int)dataset->rank, dimensions, id);
    /* By this attribute xarray knows booleans, which netCDF lacks. */
    if (!error && strcmp(shore_type_text(type, "datatype"), "bool") == 0)
        error = nc_put_att_text(group->id, *id, "dtype", strlen("bool"), "bool");
    return error ? error : define_storage(group, *id, dataset);
}

/* netCDF has no null dataspace, and no arrays as elements but in a compound. */
static shore_dataset as_array(const shore_dataset *dataset)
{
    shore_dataset array = *dataset;
    json_t *shape = json_object_get(dataset->type, "shape");
    size_t axis;
    json_t *length;

    if (dataset->is_null || (dataset->rank == 0 && json_array_size(shape) > 0))
        array.shape[array.rank++] = !dataset->is_null;
    array.is_null = false;
    json_array_foreach(shape, axis, length)
        array.shape[array.rank++] = (uint64_t)json_integer_value(length);
    return array;
}

static shore_status define_variable(void *context, const shore_dataset *dataset)
{
    const struct group *group = context;
    SHORE_AUTO_FREE char *path = library_join(group->object, dataset->name);
    const shore_dataset array = as_array(dataset);
    int id = 0;

    shore_status status = write_defined(group->target, path ? define_array(group, &array, &id) : NC_ENOMEM, "define",
                                        path ? path : dataset->name);
    return status == SHORE_OK ? write_attributes(group->target, group->id, id, path, dataset->metadata) : status;
}

static shore_status note_dimensions(void *used, const shore_dataset *dataset)
{
    dimensions_note(dataset, used);
    return SHORE_OK;
}

static shore_status define_group(struct group *group, json_t *description)
{
    struct target *target = group->target;
    shore_exporter *exporter = target->exporter;
    const char *name = *group->object ? group->object : "/";
    json_auto_t *used = json_object();

    shore_status status = exporter->each_dataset(exporter, group->object, note_dimensions, used);
    if (status == SHORE_OK) {
        int error = dimensions_restore(&target->dimensions, group->id, json_object_get(description, "details"), used);
        status = write_defined(target, error, "define the dimensions of", name);
    }
    if (status == SHORE_OK)
        status = write_attributes(target, group->id, NC_GLOBAL, name, description);
    return status == SHORE_OK ? exporter->each_dataset(exporter, group->object, define_variable, group) : status;
}

static shore_status write_box(void *context, const shore_box *box, void *records)
{
    const struct variable *variable = context;
    const shore_host *host = variable->group->target->host;
    uint64_t sequences = variable->element_size > 1 ? shore_product(box->count, box->rank) : 0;

    for (shore_sequence *sequence = records; sequences > 0; sequences--, sequence++) {
        if (sequence->size % variable->element_size != 0)
            return host->fail(SHORE_MISMATCH, "%s has a value of %zu bytes, which is no sequence of its numbers",
                              variable->path, sequence->size);
        sequence->size /= variable->element_size;
    }
    return library_check(host, nc_put_vara(variable->group->id, variable->id, box->start, box->count, records), "write",
                         variable->path);
}

static shore_status write_variable(void *context, const shore_dataset *dataset)
{
    struct group *group = context;
    shore_exporter *exporter = group->target->exporter;
    SHORE_AUTO_FREE char *path = library_join(group->object, dataset->name);
    json_auto_t *type = type_adapt(dataset->type);
    struct variable variable = {group, path, group->variables++, type_element_size(type)};
    shore_dataset array = as_array(dataset);
    int storage = NC_CONTIGUOUS;

    if (!path || !type)
        return library_check(group->target->host, NC_ENOMEM, "write", dataset->name);
    json_object_del(type, "shape");
    array.type = type;
    nc_inq_var_chunking(group->id, variable.id, &storage, array.tile);
    if (storage != NC_CHUNKED)
        memset(array.tile, 0, sizeof array.tile);

    library_cache_chunk(group->id, variable.id, true);
    shore_status status = exporter->get_dataset(exporter, &array, write_box, &variable);
    /* The last chunk is written now, where a failure shows. */
    if (status == SHORE_OK && storage == NC_CHUNKED)
        status = library_check(group->target->host, library_cache_chunk(group->id, variable.id, false), "write", path);
    return status;
}

static shore_status write_group(struct group *group, json_t *description)
{
    shore_exporter *exporter = group->target->exporter;

    (void)description;
    return exporter->each_dataset(exporter, group->object, write_variable, group);
}

/* Visits a group and all below it, which it defines where they are missing. */
static shore_status walk(struct group *group, group_function *visit)
{
    struct target *target = group->target;
    json_auto_t *description = NULL;

    shore_status status = target->exporter->get_object(target->exporter, group->object, &description);
    if (status == SHORE_OK)
        status = visit(group, description);

    json_t *children = json_object_get(description, "objects");
    for (size_t i = 0; status == SHORE_OK && i < json_array_size(children); i++) {
        const char *name = json_string_value(json_array_get(children, i));
        SHORE_AUTO_FREE char *object = library_join(group->object, name);
        struct group child = {target, object};

        int error = object ? nc_inq_grp_ncid(group->id, name, &child.id) : NC_ENOMEM;
        if (error == NC_ENOGRP)
            error = nc_def_grp(group->id, name, &child.id);
        status = error ? write_defined(target, error, "define the group", object ? object : name) : walk(&child, visit);
    }
    return status;
}

static shore_status write_kind(struct target *target)
{
    json_auto_t *lengths = json_array();
    int root;

    errno = 0;
    target->dimensions = (struct dimensions){target->exporter, lengths};
    int error = nc_create(library_path(&target->exporter->file).text, target->mode, &root);
    if (error)
        return library_check(target->host, error, "create", "it");

    /* Every value is written anyway. Only netCDF-4 would record this, and readers would then mask other values. */
    if (!(target->mode & NC_NETCDF4))
        nc_set_fill(root, NC_NOFILL, NULL);

    shore_status status = walk(&(struct group){target, "", root}, define_group);
    if (status == SHORE_OK)
        status = write_defined(target, nc_enddef(root), "define", "it");
    if (status == SHORE_OK)
        status = walk(&(struct group){target, "", root}, write_group);
    if (status == SHORE_OK)
        status = library_check(target->host, nc_sync(root), "write", "it");

    /* netCDF-C crashes when it closes a file that HDF5 cannot write. */
    if (status == SHORE_NO_SPACE && target->mode & NC_NETCDF4)
        return status;
    error = nc_close(root);
    return status == SHORE_OK ? library_check(target->host, error, "write", "it") : status;
}

shore_status write_file(void *instance, shore_exporter *exporter)
{
    json_auto_t *description = NULL;

    shore_status status = exporter->get_object(exporter, "", &description);
    if (status != SHORE_OK)
        return status;

    const char *kind = shore_type_text(json_object_get(description, "details"), "netcdf");
    struct target target = {instance, exporter, library_kind_mode(kind)};
    status = write_kind(&target);
    if (!target.refused || target.mode == NC_NETCDF4)
        return status;

    exporter->warn("wrote netCDF-4, since the format \"%s\" no longer holds it: %s", kind, target.host->error());
    return write_kind(&(struct target){instance, exporter, NC_NETCDF4});
}
