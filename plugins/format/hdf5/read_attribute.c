/* Reads the attributes of an HDF5 group or dataset. */
#include <errno.h>

#include "read.h"
#include "types.h"

struct collector {
    const struct source *source;
    const char *path;
    json_t *metadata;
    shore_status status;
};

static shore_status add_values(const struct collector *collector, hid_t id, hid_t space, const shore_dataset *attribute)
{
    const struct source *source = collector->source;
    size_t record_size = shore_type_size(attribute->type);
    uint64_t count = attribute->is_null ? 0 : shore_product(attribute->shape, attribute->rank);

    if (record_size == 0 || count == 0)
        return source->importer->add_attribute(collector->metadata, collector->path, attribute, NULL);

    SHORE_AUTO_FREE void *records = calloc(count, record_size);
    if (!records)
        return source->host->fail_errno(ENOMEM, "cannot read the attribute %s of %s", attribute->name, collector->path);

    AUTO_ID datatype = type_build(attribute->type);
    if (H5Aread(id, datatype, records) < 0)
        return library_fail(source->host, "read the attributes of", collector->path);

    shore_status status = source->importer->add_attribute(collector->metadata, collector->path, attribute, records);
    H5Dvlen_reclaim(datatype, space, H5P_DEFAULT, records);
    return status;
}

static herr_t collect(hid_t owner, const char *name, const H5A_info_t *info, void *context)
{
    struct collector *collector = context;
    shore_dataset attribute = {.name = name};
    SHORE_AUTO_FREE char *path = NULL;

    (void)info;
    if (asprintf(&path, "the attribute %s of %s", name, collector->path) < 0) {
        path = NULL;
        return H5_ITER_ERROR;
    }

    AUTO_ID id = H5Aopen(owner, name, H5P_DEFAULT);
    AUTO_ID datatype = H5Aget_type(id);
    AUTO_ID space = H5Aget_space(id);
    collector->status = read_description(collector->source, datatype, space, path, &attribute);
    if (collector->status == SHORE_OK)
        collector->status = add_values(collector, id, space, &attribute);
    json_decref(attribute.type);
    return collector->status == SHORE_OK ? H5_ITER_CONT : H5_ITER_STOP;
}

shore_status read_attributes(const struct source *source, hid_t owner, const char *path, json_t *metadata)
{
    struct collector collector = {source, path, metadata};

    if (H5Aiterate2(owner, H5_INDEX_NAME, H5_ITER_INC, NULL, collect, &collector) < 0)
        return library_fail(source->host, "read the attributes of", path);
    return collector.status;
}

json_t *read_take_attribute(json_t *metadata, const char *name)
{
    json_t *attributes = json_object_get(metadata, "attributes");
    json_t *value = json_incref(json_object_get(attributes, name));

    json_object_del(attributes, name);
    json_object_del(json_object_get(metadata, "attribute_types"), name);
    return value;
}
