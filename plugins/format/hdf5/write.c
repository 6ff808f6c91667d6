/* Exports an object and its sub-objects as an HDF5 file. */
#include "write.h"

#include <errno.h>
#include <stdio.h>

#include "types.h"

/* A group or a dataset that is being written. */
struct node {
    const shore_host *host;
    shore_exporter *exporter;
    const char *object; /* for a dataset, with its name at the end */
    hid_t id;
    hid_t datatype; /* of a dataset */
};

static const char *name_of(const struct node *node)
{
    return *node->object ? node->object : "/";
}

static hid_t create_space(const shore_dataset *dataset)
{
    hsize_t lengths[SHORE_MAX_AXES];

    if (dataset->rank == 0)
        return H5Screate(dataset->is_null ? H5S_NULL : H5S_SCALAR);
    for (uint32_t axis = 0; axis < dataset->rank; axis++)
        lengths[axis] = dataset->shape[axis];
    return H5Screate_simple((int)dataset->rank, lengths, NULL);
}

static shore_status write_attribute(void *context, const shore_dataset *attribute, const void *records)
{
    const struct node *node = context;

    if (!*attribute->name) {
        node->exporter->warn("left out an attribute of %s: its name is empty", name_of(node));
        return SHORE_OK;
    }

    AUTO_ID datatype = type_build(attribute->type);
    AUTO_ID space = create_space(attribute);
    AUTO_ID id = H5Acreate2(node->id, attribute->name, datatype, space, H5P_DEFAULT, H5P_DEFAULT);
    if (id < 0 || (records && H5Awrite(id, datatype, records) < 0))
        return library_fail(node->host, "write the attributes of", name_of(node));
    return SHORE_OK;
}

/* `true_name` is NULL unless the node had to take another. */
static shore_status write_metadata(struct node *node, json_t *metadata, const char *true_name)
{
    json_auto_t *all = json_deep_copy(metadata);
    json_t *dimensions = json_object_get(all, "dimensions");
    size_t axis;
    json_t *label;

    json_array_foreach(dimensions, axis, label) {
        if (json_is_null(label))
            json_array_set_new(dimensions, axis, json_string(""));
    }

    json_auto_t *own = json_pack("{s{ss* sO*}}", "attributes", NAME_ATTRIBUTE, true_name, LABELS_ATTRIBUTE, dimensions);
    if (json_object_update_recursive(all, own) != 0)
        return node->host->fail_errno(ENOMEM, "cannot write the attributes of %s", name_of(node));
    return node->exporter->each_attribute(all, name_of(node), write_attribute, node);
}

/* The name itself if HDF5 can have it in this group, else a free one like it. The caller frees it; NULL on failure. */
static char *link_name(const struct node *group, const char *name)
{
    char *link = strdup(strcmp(name, ".") == 0 ? "_" : name);

    for (char *slash = link; slash && (slash = strchr(slash, '/'));)
        *slash = '_';
    while (link && H5Lexists(group->id, link, H5P_DEFAULT) > 0) {
        SHORE_AUTO_FREE char *taken = link;
        if (asprintf(&link, "%s_", taken) < 0)
            return NULL;
    }
    if (link && strcmp(link, name) != 0)
        group->exporter->warn(
            "wrote \"%s\" of %s as \"%s\", since HDF5 cannot have that name there; import restores it", name,
            name_of(group), link);
    return link;
}

/* How a member of a group is named. */
struct naming {
    char *link;            /* in the file */
    char *object;          /* in the store */
    const char *true_name; /* NULL if it is the link's */
    hid_t link_creation;
};

static void naming_clear(struct naming *naming)
{
    free(naming->link);
    free(naming->object);
    library_release(&naming->link_creation);
}

static shore_status naming_choose(struct naming *naming, const struct node *group, const char *name)
{
    *naming = (struct naming){.link = link_name(group, name), .link_creation = H5Pcreate(H5P_LINK_CREATE)};
    if (asprintf(&naming->object, "%s/%s", group->object, name) < 0) {
        naming->object = NULL;
        group->host->fail_errno(ENOMEM, "cannot write %s", name);
        return SHORE_NO_MEMORY;
    }
    if (!naming->link || H5Pset_char_encoding(naming->link_creation, H5T_CSET_UTF8) < 0)
        return library_fail(group->host, "write", name);
    naming->true_name = strcmp(naming->link, name) == 0 ? NULL : name;
    return SHORE_OK;
}

static shore_status write_box(void *context, const shore_box *box, void *records)
{
    const struct node *node = context;
    AUTO_ID space = H5Dget_space(node->id);
    AUTO_ID packed = library_select(space, box);

    if (H5Dwrite(node->id, node->datatype, packed, space, H5P_DEFAULT, records) < 0)
        return library_fail(node->host, "write", name_of(node));
    return SHORE_OK;
}

static shore_status write_dataset(void *context, const shore_dataset *dataset)
{
    const struct node *group = context;
    __attribute__((cleanup(naming_clear))) struct naming naming;

    shore_status status = naming_choose(&naming, group, dataset->name);
    if (status != SHORE_OK)
        return status;

    AUTO_ID datatype = type_build(dataset->type);
    AUTO_ID space = create_space(dataset);
    AUTO_ID id = H5Dcreate2(group->id, naming.link, datatype, space, naming.link_creation, H5P_DEFAULT, H5P_DEFAULT);
    if (id < 0)
        return library_fail(group->host, "write", naming.object);

    struct node node = {group->host, group->exporter, naming.object, id, datatype};
    status = write_metadata(&node, dataset->metadata, naming.true_name);
    if (status == SHORE_OK)
        status = node.exporter->get_dataset(node.exporter, dataset, write_box, &node);

    /* HDF5 does not recover from a dataset that fails to close, so nothing must be left to write by then. */
    if (status == SHORE_OK && H5Dflush(id) < 0)
        return library_fail(group->host, "write", naming.object);
    return status;
}

/* Columns keep their order. */
static hid_t ordered_creation(hid_t list_class)
{
    hid_t creation = H5Pcreate(list_class);

    H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    return creation;
}

static shore_status write_group(struct node *group, const char *true_name);

static shore_status write_subgroup(const struct node *parent, const char *name)
{
    __attribute__((cleanup(naming_clear))) struct naming naming;

    shore_status status = naming_choose(&naming, parent, name);
    if (status != SHORE_OK)
        return status;

    AUTO_ID creation = ordered_creation(H5P_GROUP_CREATE);
    AUTO_ID id = H5Gcreate2(parent->id, naming.link, naming.link_creation, creation, H5P_DEFAULT);
    if (id < 0)
        return library_fail(parent->host, "write", naming.object);
    return write_group(&(struct node){parent->host, parent->exporter, naming.object, id}, naming.true_name);
}

static shore_status write_group(struct node *group, const char *true_name)
{
    json_auto_t *object = NULL;

    shore_status status = group->exporter->get_object(group->exporter, group->object, &object);
    if (status == SHORE_OK)
        status = write_metadata(group, object, true_name);
    if (status == SHORE_OK)
        status = group->exporter->each_dataset(group->exporter, group->object, write_dataset, group);

    json_t *children = json_object_get(object, "objects");
    for (size_t i = 0; status == SHORE_OK && i < json_array_size(children); i++)
        status = write_subgroup(group, json_string_value(json_array_get(children, i)));
    return status;
}

static hid_t create_file(const shore_file *file)
{
    AUTO_ID creation = ordered_creation(H5P_FILE_CREATE);
    AUTO_ID access = library_file_access(file);

    /* Attributes above 64 KiB need the format of HDF5 1.8. */
    if (H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18) < 0)
        return H5I_INVALID_HID;
    return H5Fcreate(file->path, H5F_ACC_TRUNC, creation, access);
}

shore_status write_file(void *instance, shore_exporter *exporter)
{
    library_forget_failure();

    struct node root = {instance, exporter, "", create_file(&exporter->file)};
    if (root.id < 0)
        return library_fail(root.host, "create", "it");

    shore_status status = write_group(&root, NULL);

    /* Closing an identifier can write too, and its scope had no way to report a failure. */
    if ((H5Fclose(root.id) < 0 || library_has_failed()) && status == SHORE_OK)
        return library_fail(root.host, "write", "it");
    return status;
}
