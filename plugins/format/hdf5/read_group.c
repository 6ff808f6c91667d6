/* Imports the groups of an HDF5 file, and follows its links as h5py does. */
#include <errno.h>
#include <stdio.h>

#include "read.h"

enum {
    /* Links between groups can make the paths through a small file exponentially many. */
    MAX_NAMES_OF_A_GROUP = 256,
    IDENTITY_SIZE = 48,
};

struct group {
    const struct source *source;
    json_t *visits;             /* the identity of each group met so far, to how often */
    const struct group *parent; /* NULL for the root */
    const char *path;           /* in the file; "" for the root */
    const char *object;
    char identity[IDENTITY_SIZE];
    shore_status status;
};

static shore_status read_members(struct group *group, hid_t id, json_t *metadata);

/* The caller frees the path. NULL if memory ran out. */
static char *join(const char *parent, const char *name)
{
    char *path;

    return asprintf(&path, "%s/%s", parent, name) < 0 ? NULL : path;
}

static shore_status identify(struct group *group, hid_t id)
{
    H5O_info_t info;

    if (H5Oget_info2(id, &info, H5O_INFO_BASIC) < 0)
        return library_fail(group->source->host, "read the group", group->path);
    snprintf(group->identity, sizeof group->identity, "%lu:%llu", info.fileno, (unsigned long long)info.addr);
    return SHORE_OK;
}

/* Why a link to this group is not followed, or NULL. */
static const char *refusal(const struct group *group)
{
    for (const struct group *ancestor = group->parent; ancestor; ancestor = ancestor->parent) {
        if (strcmp(ancestor->identity, group->identity) == 0)
            return "it leads back to a group that holds it";
    }

    json_int_t visits = json_integer_value(json_object_get(group->visits, group->identity)) + 1;
    json_object_set_new(group->visits, group->identity, json_integer(visits));
    return visits > MAX_NAMES_OF_A_GROUP ? "its group is already there under too many other names" : NULL;
}

static shore_status read_subgroup(const struct group *parent, hid_t parent_id, const char *path, const char *name)
{
    AUTO_ID id = H5Gopen2(parent_id, name, H5P_DEFAULT);
    struct group group = {parent->source, parent->visits, parent, path};
    json_auto_t *metadata = json_object();

    shore_status status = identify(&group, id);
    if (status != SHORE_OK)
        return status;

    const char *reason = refusal(&group);
    if (reason) {
        group.source->importer->warn("left out the link %s: %s", path, reason);
        return SHORE_OK;
    }

    status = read_attributes(group.source, id, path, metadata);
    if (status != SHORE_OK)
        return status;

    json_auto_t *true_name = read_take_attribute(metadata, NAME_ATTRIBUTE);
    SHORE_AUTO_FREE char *object =
        join(parent->object, json_string_length(true_name) > 0 ? json_string_value(true_name) : name);
    if (!object)
        return group.source->host->fail_errno(ENOMEM, "cannot read %s", path);
    group.object = object;
    return read_members(&group, id, metadata);
}

/* Warns of a link that is not a hard one, and that either leads nowhere or out of the file. */
static void warn_of_link(const struct group *group, hid_t id, const char *name, const H5L_info_t *link, bool resolved)
{
    SHORE_AUTO_FREE char *value = calloc(link->u.val_size + 1, 1);
    const char *file = NULL;
    const char *target = "";

    if (value && H5Lget_val(id, name, value, link->u.val_size, H5P_DEFAULT) >= 0) {
        if (link->type == H5L_TYPE_SOFT)
            target = value;
        else if (link->type == H5L_TYPE_EXTERNAL)
            H5Lunpack_elink_val(value, link->u.val_size, NULL, &file, &target);
    }
    group->source->importer->warn("%s the link %s/%s to %s%s%s%s", resolved ? "followed" : "left out", group->path,
                                  name, target, file ? " in " : "", file ? file : "",
                                  resolved ? "" : ", which cannot be opened");
    library_forget_failure();
}

static bool is_utf8(const char *name)
{
    json_auto_t *text = json_string(name);

    return text != NULL;
}

static shore_status read_link(const struct group *group, hid_t id, const char *name, const H5L_info_t *link)
{
    const struct source *source = group->source;

    SHORE_AUTO_FREE char *path = join(group->path, name);
    if (!path)
        return source->host->fail_errno(ENOMEM, "cannot read %s", name);
    if (!is_utf8(name)) {
        source->importer->warn("left out %s: its name is not UTF-8", path);
        return SHORE_OK;
    }

    H5O_info_t member;
    bool resolved = H5Oget_info_by_name2(id, name, &member, H5O_INFO_BASIC, H5P_DEFAULT) >= 0;
    if (!resolved && link->type == H5L_TYPE_HARD)
        return library_fail(source->host, "open", path);
    if (!resolved || link->type == H5L_TYPE_EXTERNAL)
        warn_of_link(group, id, name, link, resolved);
    if (!resolved)
        return SHORE_OK;

    switch (member.type) {
    case H5O_TYPE_GROUP:
        return read_subgroup(group, id, path, name);
    case H5O_TYPE_DATASET:
        return read_dataset(source, id, path, group->object, name);
    default:
        source->importer->warn("left out %s: SHORE has no place for named datatypes", path);
        return SHORE_OK;
    }
}

static herr_t visit_link(hid_t id, const char *name, const H5L_info_t *link, void *context)
{
    struct group *group = context;

    group->status = read_link(group, id, name, link);
    return group->status == SHORE_OK ? H5_ITER_CONT : H5_ITER_STOP;
}

static shore_status read_members(struct group *group, hid_t id, json_t *metadata)
{
    shore_importer *importer = group->source->importer;
    AUTO_ID creation = H5Gget_create_plist(id);
    unsigned order = 0;

    shore_status status = importer->put_object(importer, group->object, metadata);
    if (status != SHORE_OK)
        return status;

    if (H5Pget_link_creation_order(creation, &order) < 0 ||
        H5Literate(id, order ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC, NULL, visit_link, group) < 0)
        return library_fail(group->source->host, "list the group", *group->path ? group->path : "/");
    return group->status;
}

shore_status read_file(void *instance, shore_importer *importer)
{
    const struct source source = {instance, importer};
    json_auto_t *visits = json_object();
    json_auto_t *metadata = json_object();
    struct group root = {&source, visits, NULL, "", ""};

    library_forget_failure();
    AUTO_ID access = library_file_access(&importer->file);
    AUTO_ID file = H5Fopen(importer->file.path, H5F_ACC_RDONLY, access);
    AUTO_ID id = H5Gopen2(file, "/", H5P_DEFAULT);
    if (id < 0)
        return library_fail(source.host, "open", "it");

    shore_status status = identify(&root, id);
    if (status == SHORE_OK)
        status = read_attributes(&source, id, "/", metadata);
    return status == SHORE_OK ? read_members(&root, id, metadata) : status;
}
