/* Converts between netCDF's types and those of <shore/format.h>. */
#include "types.h"

#include <endian.h>
#include <stdio.h>
#include <sys/param.h>

#include "../../common/type_width.h"

_Static_assert(sizeof(shore_sequence) == sizeof(nc_vlen_t) && offsetof(shore_sequence, data) == offsetof(nc_vlen_t, p),
               "netCDF reads and writes a shore_sequence as its own nc_vlen_t");

static const shore_datatype numbers[NC_MAX_ATOMIC_TYPE + 1] = {
    [NC_BYTE] = SHORE_INT8,     [NC_SHORT] = SHORE_INT16,    [NC_INT] = SHORE_INT32,   [NC_INT64] = SHORE_INT64,
    [NC_UBYTE] = SHORE_UINT8,   [NC_USHORT] = SHORE_UINT16,  [NC_UINT] = SHORE_UINT32, [NC_UINT64] = SHORE_UINT64,
    [NC_FLOAT] = SHORE_FLOAT32, [NC_DOUBLE] = SHORE_FLOAT64,
};

/* What nc_inq_user_type tells. */
struct user_type {
    int group;
    nc_type id;
    char name[NC_MAX_NAME + 1];
    size_t size;
    nc_type base;
    size_t members;
};

static shore_datatype number_of(nc_type id)
{
    return id > NC_NAT && id <= NC_MAX_ATOMIC_TYPE ? numbers[id] : (shore_datatype)0;
}

static nc_type id_of(shore_datatype datatype)
{
    for (nc_type id = NC_BYTE; datatype && id <= NC_MAX_ATOMIC_TYPE; id++) {
        if (numbers[id] == datatype)
            return id;
    }
    return NC_NAT;
}

static bool is_encoded(json_t *type, const char *encoding)
{
    return strcmp(shore_type_text(type, "encoding"), encoding) == 0;
}

/* Where an integer of `size` bytes lies within an int64_t of the same value. */
static void *low_bytes(int64_t *bits, size_t size)
{
    return (char *)bits + (BYTE_ORDER == BIG_ENDIAN ? sizeof *bits - size : 0);
}

/* Takes over `details`, which may be NULL. */
static json_t *leaf(shore_datatype datatype, const char *encoding, size_t width, json_t *details)
{
    return json_pack("{ss ss* sI so*}", "datatype", shore_datatype_name(datatype), "encoding", encoding, "width",
                     (json_int_t)width, "details", details);
}

static json_t *describe_enumeration(const struct user_type *type)
{
    bool is_signed = type->base == NC_BYTE || type->base == NC_SHORT || type->base == NC_INT;
    int64_t sign = is_signed ? INT64_C(1) << (type->size * 8 - 1) : 0;
    json_auto_t *labels = json_object();

    for (size_t i = 0; i < type->members; i++) {
        char name[NC_MAX_NAME + 1];
        int64_t value = 0;
        if (nc_inq_enum_member(type->group, type->id, (int)i, name, low_bytes(&value, type->size)) != NC_NOERR ||
            json_object_set_new(labels, name, json_integer((value ^ sign) - sign)) != 0)
            return NULL;
    }
    return leaf(number_of(type->base), NULL, type->size, json_pack("{sO ss}", "enum", labels, "name", type->name));
}

static json_t *describe_sequence(const struct user_type *type)
{
    if (!number_of(type->base))
        return json_pack("{ss si}", "unsupported", "sequences of variable length, other than of numbers", "width",
                         (int)sizeof(nc_vlen_t));
    return leaf(SHORE_BYTES, "sequence", sizeof(nc_vlen_t),
                json_pack("{ss ss}", "elements", shore_datatype_name(number_of(type->base)), "name", type->name));
}

static json_t *describe_member(const struct user_type *compound, int index)
{
    char name[NC_MAX_NAME + 1];
    int lengths[NC_MAX_VAR_DIMS];
    size_t offset;
    nc_type id;
    int rank;

    if (nc_inq_compound_field(compound->group, compound->id, index, name, &offset, &id, &rank, lengths) != NC_NOERR)
        return NULL;

    json_auto_t *member = type_describe(compound->group, id);
    json_t *shape = json_array();
    for (int axis = 0; axis < rank; axis++)
        json_array_append_new(shape, json_integer(lengths[axis]));
    if (type_element_size(member) > 1)
        json_object_set_new(member, "unsupported", json_string("sequences of variable length within a compound"));

    json_t *place = json_pack("{ss sI so}", "name", name, "offset", (json_int_t)offset, "shape", shape);
    return json_object_update_new(member, place) == 0 ? json_incref(member) : NULL;
}

/* As h5py and netCDF4-python write a complex number. */
static json_t *pair_of(shore_datatype part)
{
    int width = (int)shore_datatype_size(part);
    const char *name = shore_datatype_name(part);

    return json_pack("{s[{ss si ss si s[]} {ss si ss si s[]}] si}", "members", "datatype", name, "width", width, "name",
                     "r", "offset", 0, "shape", "datatype", name, "width", width, "name", "i", "offset", width, "shape",
                     "width", 2 * width);
}

static json_t *describe_compound(const struct user_type *type)
{
    json_auto_t *compound = json_pack("{s[] sI}", "members", "width", (json_int_t)type->size);
    bool single = type->size == 2 * sizeof(float);
    json_auto_t *pair = pair_of(single ? SHORE_FLOAT32 : SHORE_FLOAT64);

    for (size_t i = 0; i < type->members; i++) {
        if (json_array_append_new(json_object_get(compound, "members"), describe_member(type, (int)i)) != 0)
            return NULL;
    }
    if (json_equal(compound, pair))
        return leaf(single ? SHORE_COMPLEX64 : SHORE_COMPLEX128, NULL, type->size, NULL);
    return json_incref(compound);
}

json_t *type_describe(int group, nc_type id)
{
    struct user_type type = {group, id};
    int class;

    if (number_of(id))
        return leaf(number_of(id), NULL, shore_datatype_size(number_of(id)), NULL);
    if (id == NC_CHAR)
        return leaf(SHORE_BYTES, "padded", 1, NULL);
    if (id == NC_STRING)
        return leaf(SHORE_STRING, "pointer", sizeof(char *), NULL);
    if (nc_inq_user_type(group, id, type.name, &type.size, &type.base, &type.members, &class) != NC_NOERR)
        return NULL;

    switch (class) {
    case NC_ENUM:
        return describe_enumeration(&type);
    case NC_VLEN:
        return describe_sequence(&type);
    case NC_COMPOUND:
        return describe_compound(&type);
    default:
        return leaf(SHORE_BYTES, "opaque", type.size, json_pack("{ss}", "name", type.name));
    }
}

json_t *type_default_fill(nc_type id)
{
    static const double fills[NC_MAX_ATOMIC_TYPE + 1] = {
        [NC_SHORT] = NC_FILL_SHORT, [NC_USHORT] = NC_FILL_USHORT,       [NC_INT] = NC_FILL_INT,
        [NC_UINT] = NC_FILL_UINT,   [NC_INT64] = (double)NC_FILL_INT64, [NC_UINT64] = (double)NC_FILL_UINT64,
        [NC_FLOAT] = NC_FILL_FLOAT, [NC_DOUBLE] = NC_FILL_DOUBLE,
    };

    return number_of(id) && fills[id] != 0 ? json_real(fills[id]) : NULL;
}

static shore_datatype elements_of(json_t *type)
{
    const char *name = json_string_value(shore_type_detail(type, "elements"));

    return name && id_of(shore_datatype_named(name)) ? shore_datatype_named(name) : SHORE_UINT8;
}

size_t type_element_size(json_t *type)
{
    return is_encoded(type, "sequence") ? shore_datatype_size(elements_of(type)) : 0;
}

static size_t alignment_of(json_t *type)
{
    size_t index;
    json_t *member;

    if (is_encoded(type, "opaque"))
        return 1;
    size_t alignment = json_object_get(type, "members") ? 1 : MIN(width_of(type), sizeof(double));
    json_array_foreach(json_object_get(type, "members"), index, member) {
        size_t own = alignment_of(member);
        alignment = MAX(alignment, own);
    }
    return alignment;
}

static void align_end(json_t *compound, size_t alignment)
{
    json_integer_set(json_object_get(compound, "width"), (json_int_t)roundup(width_of(compound), alignment));
}

/* netCDF-C reads a compound as the C struct of its members, however it was written. */
static json_t *adapt_compound(json_t *type)
{
    json_auto_t *compound = json_pack("{s[] si}", "members", "width", 0);
    size_t index;
    json_t *member;

    json_array_foreach(json_object_get(type, "members"), index, member) {
        json_t *adapted = type_adapt(member);
        /* In a member, netCDF-C would count the numbers of a sequence where the command counts bytes. */
        if (type_element_size(adapted) > 1)
            json_object_del(adapted, "details");
        if (adapted)
            align_end(compound, alignment_of(adapted));
        if (!shore_type_append(compound, shore_type_text(member, "name"), adapted))
            return NULL;
    }
    align_end(compound, alignment_of(compound));
    return json_incref(compound);
}

json_t *type_adapt(json_t *type)
{
    if (json_object_get(type, "members"))
        return adapt_compound(type);

    json_auto_t *adapted = json_deep_copy(type);
    if (is_encoded(type, "padded") && width_of(type) > 1 &&
        json_object_update_new(adapted, json_pack("{ss si}", "encoding", "pointer", "width", (int)sizeof(char *))) != 0)
        return NULL;
    return json_incref(adapted);
}

static int insert_members(int group, json_t *type, nc_type compound, const nc_type *ids)
{
    int error = NC_NOERR;

    for (size_t i = 0; !error && i < json_array_size(json_object_get(type, "members")); i++) {
        json_t *member = json_array_get(json_object_get(type, "members"), i);
        json_t *shape = json_object_get(member, "shape");
        int lengths[SHORE_MAX_AXES];

        for (size_t axis = 0; axis < json_array_size(shape); axis++)
            lengths[axis] = (int)json_integer_value(json_array_get(shape, axis));
        error = nc_insert_array_compound(group, compound, shore_type_text(member, "name"),
                                         (size_t)json_integer_value(json_object_get(member, "offset")), ids[i],
                                         (int)json_array_size(shape), lengths);
    }
    return error;
}

/* A type must be defined before any that uses it. */
static int define_compound(int group, json_t *type, const char *name, nc_type *id)
{
    json_t *members = json_object_get(type, "members");
    SHORE_AUTO_FREE nc_type *ids = calloc(json_array_size(members) + 1, sizeof *ids);
    int error = ids ? NC_NOERR : NC_ENOMEM;

    for (size_t i = 0; !error && i < json_array_size(members); i++) {
        char inner[NC_MAX_NAME + 1];
        snprintf(inner, sizeof inner, "%.200s_%zu", name, i);
        error = type_define(group, json_array_get(members, i), inner, &ids[i]);
    }
    if (!error)
        error = nc_def_compound(group, width_of(type), name, id);
    return error ? error : insert_members(group, type, *id, ids);
}

static int define_enumeration(int group, json_t *type, const char *name, nc_type *id)
{
    const char *label;
    json_t *number;

    int error = nc_def_enum(group, id_of(shore_datatype_named(shore_type_text(type, "datatype"))), name, id);
    json_object_foreach(shore_type_detail(type, "enum"), label, number) {
        int64_t value = json_integer_value(number);
        if (!error)
            error = nc_insert_enum(group, *id, label, low_bytes(&value, width_of(type)));
    }
    return error;
}

static int define_named(int group, json_t *type, const char *name, nc_type *id)
{
    if (json_object_get(type, "members"))
        return define_compound(group, type, name, id);
    if (is_encoded(type, "opaque"))
        return nc_def_opaque(group, width_of(type), name, id);
    if (is_encoded(type, "sequence"))
        return nc_def_vlen(group, name, id_of(elements_of(type)), id);
    return define_enumeration(group, type, name, id);
}

static nc_type atomic_id(json_t *type, shore_datatype datatype)
{
    if (is_encoded(type, "padded"))
        return NC_CHAR;
    if (is_encoded(type, "pointer"))
        return NC_STRING;
    if (json_object_size(shore_type_detail(type, "enum")) > 0)
        return NC_NAT;
    return datatype == SHORE_BOOL ? NC_BYTE : id_of(datatype);
}

/* Two variables share a type that came with a name, if it is the same in all else too. */
static bool is_defined(int group, json_t *type, const char *name, nc_type *id)
{
    json_auto_t *found = nc_inq_typeid(group, name, id) == NC_NOERR ? type_describe(group, *id) : NULL;

    return found && width_of(found) == width_of(type) && elements_of(found) == elements_of(type) &&
           strcmp(shore_type_text(found, "datatype"), shore_type_text(type, "datatype")) == 0 &&
           (!shore_type_detail(type, "enum") ||
            json_equal(shore_type_detail(found, "enum"), shore_type_detail(type, "enum")));
}

int type_define(int group, json_t *type, const char *name, nc_type *id)
{
    shore_datatype datatype = shore_datatype_named(shore_type_text(type, "datatype"));
    const char *given = json_string_value(shore_type_detail(type, "name"));
    char made[NC_MAX_NAME + 1];

    *id = atomic_id(type, datatype);
    if (*id != NC_NAT)
        return NC_NOERR;

    json_auto_t *pair = NULL;
    if (datatype == SHORE_COMPLEX64 || datatype == SHORE_COMPLEX128) {
        pair = pair_of(datatype == SHORE_COMPLEX64 ? SHORE_FLOAT32 : SHORE_FLOAT64);
        given = shore_datatype_name(datatype);
    }
    if (given && is_defined(group, type, given, id))
        return NC_NOERR;

    snprintf(made, sizeof made, "%.240s_type", name);
    int error = given ? define_named(group, pair ? pair : type, given, id) : NC_ENAMEINUSE;
    return error == NC_ENAMEINUSE ? define_named(group, pair ? pair : type, made, id) : error;
}
