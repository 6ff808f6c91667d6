/* Describes the datatype and the shape of an HDF5 dataset or attribute as <shore/format.h> does, by the conventions of
 * h5py. */
#include <sys/param.h>

#include "read.h"

enum {
    HALF_EXPONENT_BIAS = 15
};

/* A new type for the records that a datatype in a file is best read as; NULL if the datatype is damaged. Where that
 * loses precision, it sets *narrowed. */
static json_t *type_describe(hid_t datatype, bool *narrowed);

static json_t *unsupported(const char *what)
{
    return json_pack("{ss si}", "unsupported", what, "width", 0);
}

/* Records keep the file's byte order, since HDF5 converts more slowly than the command swaps. */
static json_t *number(shore_datatype datatype, hid_t stored)
{
    return json_pack("{ss si sb}", "datatype", shore_datatype_name(datatype), "width",
                     (int)shore_datatype_size(datatype), "swapped",
                     H5Tget_order(stored) != H5Tget_order(H5T_NATIVE_INT));
}

/* Adds the keys of `more` to `type`, and takes over both. */
static json_t *with(json_t *type, json_t *more)
{
    json_auto_t *owned = type;

    return json_object_update_new(owned, more) == 0 ? json_incref(owned) : NULL;
}

static json_t *describe_integer(hid_t integer, bool is_signed)
{
    static const shore_datatype datatypes[][2] = {{SHORE_UINT8, SHORE_INT8},
                                                  {SHORE_UINT16, SHORE_INT16},
                                                  {SHORE_UINT32, SHORE_INT32},
                                                  {SHORE_UINT64, SHORE_INT64}};

    for (size_t i = 0; i < SHORE_COUNT(datatypes); i++) {
        if (H5Tget_size(integer) <= shore_datatype_size(datatypes[i][is_signed]))
            return number(datatypes[i][is_signed], integer);
    }
    return unsupported("integers of more than 64 bits");
}

static json_t *describe_float(hid_t real, bool *narrowed)
{
    size_t size = H5Tget_size(real);

    if (size == sizeof(uint16_t) && H5Tget_ebias(real) == HALF_EXPONENT_BIAS)
        return with(number(SHORE_FLOAT32, real), json_pack("{ss si}", "encoding", "half", "width", (int)size));
    *narrowed |= size > sizeof(double);
    return number(size <= sizeof(float) ? SHORE_FLOAT32 : SHORE_FLOAT64, real);
}

static json_t *describe_string(hid_t string)
{
    bool variable = H5Tis_variable_str(string) > 0;
    json_t *type = json_pack("{ss ss sI}", "datatype", "string", "encoding", variable ? "pointer" : "padded", "width",
                             (json_int_t)(variable ? sizeof(char *) : H5Tget_size(string)));

    return H5Tget_cset(string) == H5T_CSET_UTF8 ? type : with(type, json_pack("{s{sb}}", "details", "ascii", true));
}

static json_t *describe_opaque(hid_t opaque)
{
    char *tag = H5Tget_tag(opaque);
    json_t *type = json_pack("{ss ss sI s{ss}}", "datatype", "bytes", "encoding", "opaque", "width",
                             (json_int_t)H5Tget_size(opaque), "details", "tag", tag);

    H5free_memory(tag);
    return type;
}

static json_t *describe_sequence(hid_t sequence)
{
    AUTO_ID element = H5Tget_super(sequence);

    if (H5Tget_class(element) == H5T_REFERENCE)
        return unsupported("references");
    if (H5Tget_class(element) != H5T_INTEGER || H5Tget_size(element) != 1 || H5Tget_sign(element) != H5T_SGN_NONE)
        return unsupported("sequences of variable length, other than of bytes");
    return json_pack("{ss ss si}", "datatype", "bytes", "encoding", "sequence", "width", (int)sizeof(shore_sequence));
}

/* Names to values; a uint64 keeps its bits. NULL if a name is not UTF-8. */
static json_t *read_labels(hid_t enumeration, hid_t base)
{
    hid_t widest = H5Tget_sign(base) == H5T_SGN_2 ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
    json_auto_t *labels = json_object();
    int count = H5Tget_nmembers(enumeration);
    bool failed = false;

    for (int i = 0; !failed && i < count; i++) {
        char *name = H5Tget_member_name(enumeration, (unsigned)i);
        int64_t value = 0;
        failed = H5Tget_member_value(enumeration, (unsigned)i, &value) < 0 ||
                 H5Tconvert(base, widest, 1, &value, NULL, H5P_DEFAULT) < 0 ||
                 json_object_set_new(labels, name, json_integer(value)) != 0;
        H5free_memory(name);
    }
    return failed ? NULL : json_incref(labels);
}

static json_t *describe_enumeration(hid_t enumeration)
{
    AUTO_ID base = H5Tget_super(enumeration);
    if (H5Tget_size(base) > sizeof(int64_t) || H5Tget_size(enumeration) > sizeof(int64_t))
        return unsupported("enumerations of more than 64 bits");

    json_auto_t *labels = read_labels(enumeration, base);
    json_auto_t *truth = json_pack("{si si}", "FALSE", 0, "TRUE", 1);
    if (json_equal(labels, truth))
        return json_pack("{ss si}", "datatype", "bool", "width", 1);
    return with(describe_integer(base, H5Tget_sign(base) == H5T_SGN_2),
                json_pack("{s{sO*}}", "details", "enum", labels));
}

static bool is_float_named(hid_t compound, unsigned index, const char *wanted)
{
    char *name = H5Tget_member_name(compound, index);
    bool named = name && strcmp(name, wanted) == 0;

    H5free_memory(name);
    return named && H5Tget_member_class(compound, index) == H5T_FLOAT;
}

static json_t *describe_complex(hid_t pair, bool *narrowed)
{
    AUTO_ID real = H5Tget_member_type(pair, 0);
    AUTO_ID imaginary = H5Tget_member_type(pair, 1);
    size_t size = MAX(H5Tget_size(real), H5Tget_size(imaginary));

    *narrowed |= size > sizeof(double);
    return number(size <= sizeof(float) ? SHORE_COMPLEX64 : SHORE_COMPLEX128, real);
}

static json_t *describe_compound(hid_t compound, bool *narrowed)
{
    int count = H5Tget_nmembers(compound);
    if (count == 2 && is_float_named(compound, 0, "r") && is_float_named(compound, 1, "i"))
        return describe_complex(compound, narrowed);

    json_auto_t *type = json_pack("{s[] si}", "members", "width", 0);
    for (int i = 0; i < count; i++) {
        AUTO_ID member = H5Tget_member_type(compound, (unsigned)i);
        char *name = H5Tget_member_name(compound, (unsigned)i);
        bool appended = shore_type_append(type, name, type_describe(member, narrowed));
        H5free_memory(name);
        if (!appended)
            return unsupported("compounds with a damaged member, or one whose name is not UTF-8");
    }
    return json_incref(type);
}

static json_t *describe_array(hid_t array, bool *narrowed)
{
    AUTO_ID element = H5Tget_super(array);
    hsize_t lengths[H5S_MAX_RANK];

    /* HDF5 converts only between arrays that nest alike, and a type has one shape. */
    if (H5Tget_class(element) == H5T_ARRAY)
        return unsupported("arrays of arrays");

    json_t *shape = json_array();
    int rank = H5Tget_array_ndims(array) <= H5S_MAX_RANK ? H5Tget_array_dims2(array, lengths) : 0;
    for (int axis = 0; axis < rank; axis++)
        json_array_append_new(shape, json_integer((json_int_t)lengths[axis]));
    return with(type_describe(element, narrowed), json_pack("{so}", "shape", shape));
}

static json_t *type_describe(hid_t datatype, bool *narrowed)
{
    switch (H5Tget_class(datatype)) {
    case H5T_INTEGER:
        return describe_integer(datatype, H5Tget_sign(datatype) == H5T_SGN_2);
    case H5T_BITFIELD:
        return with(describe_integer(datatype, false), json_pack("{s{sb}}", "details", "bitfield", true));
    case H5T_FLOAT:
        return describe_float(datatype, narrowed);
    case H5T_STRING:
        return describe_string(datatype);
    case H5T_OPAQUE:
        return describe_opaque(datatype);
    case H5T_VLEN:
        return describe_sequence(datatype);
    case H5T_ENUM:
        return describe_enumeration(datatype);
    case H5T_COMPOUND:
        return describe_compound(datatype, narrowed);
    case H5T_ARRAY:
        return describe_array(datatype, narrowed);
    case H5T_REFERENCE:
        return unsupported("references");
    case H5T_NO_CLASS:
        return NULL;
    default:
        return unsupported("values of this class of datatype");
    }
}

shore_status read_description(const struct source *source, hid_t datatype, hid_t space, const char *path,
                              shore_dataset *dataset)
{
    hsize_t lengths[H5S_MAX_RANK];
    bool narrowed = false;

    dataset->type = type_describe(datatype, &narrowed);
    int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    if (!dataset->type || rank < 0)
        return library_fail(source->host, "read", path);
    if (narrowed)
        source->importer->warn("rounded %s to 64-bit floats, the widest that SHORE has", path);

    dataset->is_null = H5Sget_simple_extent_type(space) == H5S_NULL;
    dataset->rank = (uint32_t)rank;
    for (int axis = 0; axis < rank; axis++)
        dataset->shape[axis] = lengths[axis];
    return SHORE_OK;
}
