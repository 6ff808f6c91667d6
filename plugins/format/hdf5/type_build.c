/* Builds the HDF5 datatype for a type of <shore/format.h>. */
#include "../../common/type_width.h"
#include "types.h"

_Static_assert(sizeof(shore_sequence) == sizeof(hvl_t) && offsetof(shore_sequence, data) == offsetof(hvl_t, p),
               "HDF5 reads and writes a shore_sequence as its own hvl_t");

/* Returns `id` if the calls that shaped it went well, and else closes it. */
static hid_t keep_if(bool succeeded, hid_t id)
{
    if (succeeded)
        return id;
    library_release(&id);
    return H5I_INVALID_HID;
}

static bool is_swapped(json_t *type)
{
    return json_is_true(json_object_get(type, "swapped"));
}

static hid_t build_number(json_t *type, hid_t native)
{
    H5T_order_t other = H5Tget_order(H5T_NATIVE_INT) == H5T_ORDER_LE ? H5T_ORDER_BE : H5T_ORDER_LE;
    hid_t number = H5Tcopy(native);

    return keep_if(!is_swapped(type) || H5Tset_order(number, other) >= 0, number);
}

static hid_t build_half(json_t *type)
{
    enum {
        SIGN = 15,
        EXPONENT = 10,
        EXPONENT_BITS = 5,
        BIAS = 15
    };
    hid_t half = build_number(type, H5T_NATIVE_FLOAT);

    return keep_if(H5Tset_fields(half, SIGN, EXPONENT, EXPONENT_BITS, 0, EXPONENT) >= 0 &&
                       H5Tset_size(half, sizeof(uint16_t)) >= 0 && H5Tset_ebias(half, BIAS) >= 0,
                   half);
}

static hid_t build_complex(json_t *type, hid_t native)
{
    AUTO_ID part = build_number(type, native);
    hid_t pair = H5Tcreate(H5T_COMPOUND, width_of(type));

    return keep_if(H5Tinsert(pair, "r", 0, part) >= 0 && H5Tinsert(pair, "i", width_of(type) / 2, part) >= 0, pair);
}

static hid_t build_enumeration(json_t *labels, hid_t base)
{
    hid_t widest = H5Tget_sign(base) == H5T_SGN_2 ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
    hid_t enumeration = H5Tenum_create(base);
    bool succeeded = true;
    const char *name;
    json_t *label;

    json_object_foreach(labels, name, label) {
        int64_t value = json_integer_value(label);
        succeeded &= H5Tconvert(widest, base, 1, &value, NULL, H5P_DEFAULT) >= 0 &&
                     H5Tenum_insert(enumeration, name, &value) >= 0;
    }
    return keep_if(succeeded, enumeration);
}

static hid_t build_bool(void)
{
    json_auto_t *truth = json_pack("{si si}", "FALSE", 0, "TRUE", 1);

    return build_enumeration(truth, H5T_NATIVE_INT8);
}

static hid_t build_integer(json_t *type, bool is_signed)
{
    bool is_bitfield = json_is_true(shore_type_detail(type, "bitfield"));
    AUTO_ID native = H5Tcopy(is_bitfield ? H5T_NATIVE_B64 : H5T_NATIVE_UINT64);

    if (H5Tset_size(native, width_of(type)) < 0 || (is_signed && H5Tset_sign(native, H5T_SGN_2) < 0))
        return H5I_INVALID_HID;

    /* Converting between enumerations would lose the values that have no label; to an integer it does not. */
    if (json_object_size(shore_type_detail(type, "enum")) > 0 && !is_swapped(type))
        return build_enumeration(shore_type_detail(type, "enum"), native);
    return build_number(type, native);
}

static hid_t build_text(json_t *type)
{
    const char *encoding = shore_type_text(type, "encoding");

    if (strcmp(encoding, "sequence") == 0)
        return H5Tvlen_create(H5T_NATIVE_UINT8);

    if (strcmp(encoding, "opaque") == 0) {
        const char *tag = json_string_value(shore_type_detail(type, "tag"));
        hid_t opaque = H5Tcreate(H5T_OPAQUE, width_of(type));
        return keep_if(!tag || H5Tset_tag(opaque, tag) >= 0, opaque);
    }

    bool padded = strcmp(encoding, "padded") == 0;
    hid_t string = H5Tcopy(H5T_C_S1);
    return keep_if(
        H5Tset_size(string, padded ? width_of(type) : H5T_VARIABLE) >= 0 &&
            H5Tset_strpad(string, padded ? H5T_STR_NULLPAD : H5T_STR_NULLTERM) >= 0 &&
            H5Tset_cset(string, json_is_true(shore_type_detail(type, "ascii")) ? H5T_CSET_ASCII : H5T_CSET_UTF8) >= 0,
        string);
}

static hid_t build_leaf(json_t *type)
{
    switch (shore_datatype_named(shore_type_text(type, "datatype"))) {
    case SHORE_BOOL:
        return build_bool();
    case SHORE_INT8:
    case SHORE_INT16:
    case SHORE_INT32:
    case SHORE_INT64:
        return build_integer(type, true);
    case SHORE_UINT8:
    case SHORE_UINT16:
    case SHORE_UINT32:
    case SHORE_UINT64:
        return build_integer(type, false);
    case SHORE_FLOAT32:
        return width_of(type) < sizeof(float) ? build_half(type) : build_number(type, H5T_NATIVE_FLOAT);
    case SHORE_FLOAT64:
        return build_number(type, H5T_NATIVE_DOUBLE);
    case SHORE_COMPLEX64:
        return build_complex(type, H5T_NATIVE_FLOAT);
    case SHORE_COMPLEX128:
        return build_complex(type, H5T_NATIVE_DOUBLE);
    default:
        return build_text(type);
    }
}

static hid_t build_compound(json_t *type)
{
    hid_t compound = H5Tcreate(H5T_COMPOUND, width_of(type));
    bool succeeded = true;
    size_t index;
    json_t *member;

    json_array_foreach(json_object_get(type, "members"), index, member) {
        if (width_of(member) == 0)
            continue;
        AUTO_ID built = type_build(member);
        size_t offset = (size_t)json_integer_value(json_object_get(member, "offset"));
        succeeded &= H5Tinsert(compound, shore_type_text(member, "name"), offset, built) >= 0;
    }
    return keep_if(succeeded, compound);
}

hid_t type_build(json_t *type)
{
    hid_t single = json_object_get(type, "members") ? build_compound(type) : build_leaf(type);
    json_t *shape = json_object_get(type, "shape");
    hsize_t lengths[H5S_MAX_RANK];
    size_t axis;
    json_t *length;

    if (json_array_size(shape) == 0)
        return single;

    AUTO_ID element = single;
    json_array_foreach(shape, axis, length)
        lengths[axis] = (hsize_t)json_integer_value(length);
    return H5Tarray_create2(element, (unsigned)json_array_size(shape), lengths);
}
