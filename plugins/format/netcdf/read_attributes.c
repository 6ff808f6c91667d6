/* Imports the attributes of a netCDF variable or group.
 *
 * Characters become plain text, and a lone string typed text, so that each goes back as it came. */
#include <sys/param.h>

#include "read.h"
#include "types.h"

struct attribute {
    const struct source *source;
    const char *owner;
    json_t *metadata;
    char name[NC_MAX_NAME + 1];
    nc_type type;
    size_t length;
};

static shore_status add_text(const struct attribute *attribute, const char *encoding, size_t width, void *record)
{
    json_auto_t *type = json_pack("{ss ss sI}", "datatype", "string", "encoding", encoding, "width", (json_int_t)width);

    return attribute->source->importer->add_attribute(attribute->metadata, attribute->owner,
                                                      &(shore_dataset){attribute->name, type}, record);
}

/* C programs often count the terminator in. */
static shore_status add_characters(const struct attribute *attribute, char *text)
{
    size_t length = attribute->length;

    while (length > 0 && !text[length - 1])
        length--;
    if (strlen(text) < length)
        return add_text(attribute, "padded", length, text);
    return add_text(attribute, "pointer", sizeof text, &text);
}

static shore_status add_values(const struct attribute *attribute, json_t *type, void *values)
{
    const shore_dataset dataset = {attribute->name, type, .rank = attribute->length != 1, .shape = {attribute->length}};
    char empty[1] = "";

    if (attribute->type == NC_CHAR)
        return add_characters(attribute, values);
    if (attribute->type == NC_STRING && attribute->length == 1) {
        char *text = *(char **)values ? *(char **)values : empty;
        return add_text(attribute, "padded", strlen(text) + 1, text);
    }
    if (type_element_size(type) > 0)
        json_object_set_new(type, "unsupported", json_string("attributes of variable length"));
    return attribute->source->importer->add_attribute(attribute->metadata, attribute->owner, &dataset, values);
}

static shore_status read_attribute(struct attribute *attribute, int group, int variable, int index)
{
    const shore_host *host = attribute->source->host;

    int error = nc_inq_attname(group, variable, index, attribute->name);
    if (!error)
        error = nc_inq_att(group, variable, attribute->name, &attribute->type, &attribute->length);
    if (error)
        return library_check(host, error, "read the attributes of", attribute->owner);

    json_auto_t *type = type_describe(group, attribute->type);
    SHORE_AUTO_FREE void *values = type ? calloc(attribute->length + 1, MAX(shore_type_size(type), 1)) : NULL;
    error = values ? nc_get_att(group, variable, attribute->name, values) : NC_ENOMEM;
    if (error)
        return library_check(host, error, "read the attributes of", attribute->owner);

    shore_status status = add_values(attribute, type, values);
    nc_reclaim_data(group, attribute->type, values, attribute->length);
    return status;
}

shore_status read_attributes(const struct source *source, int group, int variable, const char *owner, json_t *metadata)
{
    int count = 0;

    shore_status status =
        library_check(source->host, nc_inq_varnatts(group, variable, &count), "read the attributes of", owner);
    for (int index = 0; status == SHORE_OK && index < count; index++)
        status = read_attribute(&(struct attribute){source, owner, metadata}, group, variable, index);
    return status;
}
