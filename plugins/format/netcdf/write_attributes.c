/* Exports the attributes of a column or an object. Text becomes characters, unless it came as a string. */
#include <sys/param.h>

#include "types.h"
#include "write.h"

struct owner {
    struct target *target;
    int group;
    int variable;
    const char *name;
};

static bool is_classic(const struct owner *owner)
{
    return owner->target->mode != NC_NETCDF4;
}

/* A fill value must have its variable's type. NC_NAT for any other attribute. */
static nc_type required_type(const struct owner *owner, const char *name)
{
    nc_type type = NC_NAT;

    if (owner->variable != NC_GLOBAL && strcmp(name, _FillValue) == 0)
        nc_inq_vartype(owner->group, owner->variable, &type);
    return type;
}

static int put_text(const struct owner *owner, const shore_dataset *attribute, const char *text, size_t length,
                    bool as_string)
{
    nc_type required = required_type(owner, attribute->name);

    if (required == NC_STRING || (as_string && required != NC_CHAR)) {
        SHORE_AUTO_FREE char *terminated = strndup(text, length);
        if (!terminated)
            return NC_ENOMEM;
        return nc_put_att_string(owner->group, owner->variable, attribute->name, 1, &(const char *){terminated});
    }
    return nc_put_att_text(owner->group, owner->variable, attribute->name, required == NC_CHAR ? 1 : length, text);
}

static int put_padded(const struct owner *owner, const shore_dataset *attribute, const char *records, size_t count)
{
    size_t width = shore_type_size(attribute->type);
    bool is_text = strcmp(shore_type_text(attribute->type, "datatype"), "string") == 0;

    if (attribute->rank == 0) {
        size_t length = width;
        while (length > 0 && !records[length - 1])
            length--;
        return put_text(owner, attribute, records, length,
                        is_text && !is_classic(owner) && !memchr(records, 0, length));
    }

    SHORE_AUTO_FREE char *terminated = calloc(MAX(count, 1), MAX(width + 1, 1));
    SHORE_AUTO_FREE const char **strings = calloc(MAX(count, 1), sizeof *strings);
    if (!terminated || !strings)
        return NC_ENOMEM;
    for (size_t i = 0; i < count; i++)
        strings[i] = memcpy(terminated + i * (width + 1), records + i * width, width);
    return nc_put_att_string(owner->group, owner->variable, attribute->name, count, strings);
}

/* Plain JSON has only int64 and float64, which netCDF-C narrows where they fit. */
static int put_values(const struct owner *owner, const shore_dataset *attribute, const void *records, size_t count)
{
    nc_type required = required_type(owner, attribute->name);
    nc_type type;

    int error = type_define(owner->group, attribute->type, attribute->name, &type);
    if (error)
        return error;
    if (required == NC_NAT)
        required = type == NC_INT64 && is_classic(owner) && owner->target->mode != NC_64BIT_DATA ? NC_INT : type;

    if (required > NC_MAX_ATOMIC_TYPE) {
        size_t size = 0;
        nc_inq_type(owner->group, required, NULL, &size);
        type = size == shore_type_size(attribute->type) ? required : type;
    } else if (type == NC_INT64) {
        return nc_put_att_longlong(owner->group, owner->variable, attribute->name, required, count, records);
    } else if (type == NC_DOUBLE) {
        return nc_put_att_double(owner->group, owner->variable, attribute->name, required, count, records);
    }
    return nc_put_att(owner->group, owner->variable, attribute->name, type, count, records);
}

static int put_attribute(const struct owner *owner, const shore_dataset *attribute, const void *records)
{
    const char *encoding = shore_type_text(attribute->type, "encoding");
    size_t count = shore_product(attribute->shape, attribute->rank);

    if (attribute->is_null)
        return put_text(owner, attribute, "", 0, false);
    if (strcmp(encoding, "padded") == 0 || (strcmp(encoding, "opaque") == 0 && attribute->rank == 0))
        return put_padded(owner, attribute, records, count);
    if (strcmp(encoding, "pointer") == 0 && attribute->rank == 0) {
        const char *text = *(const char *const *)records;
        return put_text(owner, attribute, text, strlen(text), false);
    }
    return put_values(owner, attribute, records, count);
}

static shore_status write_attribute(void *context, const shore_dataset *attribute, const void *records)
{
    const struct owner *owner = context;
    shore_exporter *exporter = owner->target->exporter;

    int error = put_attribute(owner, attribute, records);
    if (error == NC_EBADNAME || error == NC_EMAXNAME || error == NC_ENAMEINUSE) {
        exporter->warn("left out the attribute \"%s\" of %s: netCDF forbids or reserves that name", attribute->name,
                       owner->name);
        return SHORE_OK;
    }
    if (!error && attribute->rank > 1)
        exporter->warn("flattened the attribute %s of %s, since netCDF's have one axis", attribute->name, owner->name);

    SHORE_AUTO_FREE char *path = library_join(owner->name + (strcmp(owner->name, "/") == 0), attribute->name);
    return write_defined(owner->target, error, "write the attribute", path ? path : attribute->name);
}

shore_status write_attributes(struct target *target, int group, int variable, const char *owner, json_t *metadata)
{
    return target->exporter->each_attribute(metadata, owner, write_attribute,
                                            &(struct owner){target, group, variable, owner});
}
