/* Sorts the keywords of a header: those of its structure, those that belong to one column, and the object's own. */
#include "keywords.h"

#include <inttypes.h>
#include <stdio.h>

#include "header.h"

enum role {
    SCALE,
    ZERO,
    BLANK,
    UNIT,
};

enum {
    STEM_SIZE = 5
};

static const struct {
    const char *attribute;
    const char *of_array;
    const char *of_field; /* after the prefix */
} roles[] = {
    [SCALE] = {"scale_factor", "BSCALE", "SCAL"},
    [ZERO] = {"add_offset", "BZERO", "ZERO"},
    [BLANK] = {"_FillValue", "BLANK", "NULL"},
    [UNIT] = {"units", "BUNIT", "UNIT"},
};

bool keywords_is_structural(const char *keyword)
{
    static const char *const plain[] = {"SIMPLE", "XTENSION", "BITPIX", "NAXIS", "PCOUNT",   "GCOUNT",
                                        "GROUPS", "TFIELDS",  "THEAP",  "END",   "CONTINUE", "HIERARCH"};
    static const char *const indexed[] = {"NAXIS", "TFORM", "TTYPE", "TDIM", "TBCOL", "PTYPE"};
    bool found = false;

    for (size_t i = 0; i < SHORE_COUNT(plain); i++)
        found |= strcasecmp(keyword, plain[i]) == 0;
    for (size_t i = 0; i < SHORE_COUNT(indexed); i++)
        found |= keyword_index(keyword, indexed[i]) > 0;
    return found;
}

static struct keyword keyword_for(const struct field *field, enum role role)
{
    char stem[STEM_SIZE + 1];

    snprintf(stem, sizeof stem, "%c%s", field->prefix, roles[role].of_field);
    return keyword_of(field->index ? stem : roles[role].of_array, field->index);
}

/* Such as TDISP and TLMIN. */
static bool is_table_stem(const char *text)
{
    return text[0] == 'T' && strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == STEM_SIZE;
}

static bool is_integer(const struct field *field)
{
    return field->code->shifted && !field->descriptor;
}

/* What is added to a stored integer, modulo 2^64. */
static uint64_t shift_of(const struct field *field)
{
    double shift = field->is_shifted ? field->code->shift : 0;

    return shift < 0 ? (uint64_t)(int64_t)shift : (uint64_t)shift;
}

/* False if the field's type cannot hold the value, which then marks nothing. */
static bool claim_blank(json_t *metadata, const struct field *field, json_t *stored)
{
    json_int_t value = json_integer_value(stored);
    double half_range = field->code->shift < 0 ? -field->code->shift : field->code->shift;
    double from_middle = (double)value + (field->code->letter == 'B' ? field->code->shift : 0);

    if (!is_integer(field) || !json_is_integer(stored) ||
        (field->code->width < sizeof value && (from_middle < -half_range || from_middle >= half_range)))
        return false;

    shore_datatype datatype = field->is_shifted ? field->code->shifted : field->code->datatype;
    uint64_t bits = (uint64_t)value + shift_of(field);
    json_auto_t *addition = json_pack(
        "{s{so} s{s{ss s[]}}}", "attributes", roles[BLANK].attribute,
        datatype == SHORE_UINT64 && bits > INT64_MAX ? json_sprintf("%" PRIu64, bits) : json_integer((json_int_t)bits),
        "attribute_types", roles[BLANK].attribute, "datatype", shore_datatype_name(datatype), "shape");
    return json_object_update_recursive(metadata, addition) == 0;
}

static bool claim_role(json_t *metadata, const struct field *field, enum role role, json_t *value)
{
    json_t *attributes = json_object_get(metadata, "attributes");

    if (role == BLANK)
        return claim_blank(metadata, field, value);
    if (role == UNIT)
        return json_object_set(attributes, roles[role].attribute, value) == 0;
    if (!json_is_number(value))
        return false;
    if (field->is_shifted || json_number_value(value) == (role == SCALE))
        return true;
    return json_object_set_new(attributes, roles[role].attribute, json_real(json_number_value(value))) == 0;
}

json_t *keywords_claim(json_t *values, const struct field *field)
{
    json_auto_t *metadata = json_pack("{s{}}", "attributes");
    const char *keyword;
    json_t *value;
    void *next;

    for (enum role role = SCALE; metadata && role <= UNIT; role++) {
        struct keyword own = keyword_for(field, role);
        value = json_object_get(values, own.text);
        if (value && claim_role(metadata, field, role, value))
            json_object_del(values, own.text);
    }

    json_object_foreach_safe(field->prefix == 'T' ? values : NULL, next, keyword, value) {
        if (!is_table_stem(keyword) || keyword_index(keyword + STEM_SIZE, "") != field->index ||
            keywords_is_structural(keyword))
            continue;
        if (json_object_setn(json_object_get(metadata, "attributes"), keyword, STEM_SIZE, value) != 0)
            return NULL;
        json_object_del(values, keyword);
    }
    return json_incref(metadata);
}

/* A value that changes nothing is written only where the header had it. */
static int restore_number(json_t *values, struct keyword keyword, double number, double neutral, json_t *kept)
{
    json_t *had = json_object_get(kept, keyword.text);

    if (number == neutral && !(json_is_number(had) && json_number_value(had) == neutral))
        return 0;
    bool is_whole = number > -0x1p53 && number < 0x1p53 && number == (double)(json_int_t)number;
    return json_object_set_new(values, keyword.text, is_whole ? json_integer((json_int_t)number) : json_real(number));
}

static double take_number(json_t *attributes, enum role role, double otherwise)
{
    json_t *value = json_object_get(attributes, roles[role].attribute);

    if (!json_is_number(value))
        return otherwise;
    double number = json_number_value(value);
    json_object_del(attributes, roles[role].attribute);
    return number;
}

/* To FITS, a missing float is NaN. */
static int restore_blank(json_t *values, const struct field *field, json_t *attributes)
{
    json_auto_t *fill = json_incref(json_object_get(attributes, roles[BLANK].attribute));
    const char *text = json_string_value(fill);

    if (is_integer(field) ? !text && !json_is_integer(fill) : !text || strcmp(text, "NaN") != 0)
        return 0;
    json_object_del(attributes, roles[BLANK].attribute);
    if (!is_integer(field))
        return 0;

    uint64_t bits = text ? strtoull(text, NULL, 10) : (uint64_t)json_integer_value(fill);
    return json_object_set_new(values, keyword_for(field, BLANK).text,
                               json_integer((json_int_t)(bits - shift_of(field))));
}

bool keywords_restore(json_t *values, const struct field *field, json_t *attributes, json_t *kept)
{
    double scale = take_number(attributes, SCALE, 1);
    double zero = take_number(attributes, ZERO, 0) + (field->is_shifted ? scale * field->code->shift : 0);
    const char *name;
    json_t *value;
    void *next;

    int failed = restore_number(values, keyword_for(field, SCALE), scale, 1, kept) |
                 restore_number(values, keyword_for(field, ZERO), zero, 0, kept) |
                 restore_blank(values, field, attributes);

    json_object_foreach_safe(attributes, next, name, value) {
        bool is_unit = strcmp(name, roles[UNIT].attribute) == 0;
        struct keyword keyword = is_unit ? keyword_for(field, UNIT) : keyword_of(name, field->index);
        bool is_indexed = field->prefix == 'T' && is_table_stem(name) && !name[STEM_SIZE];
        if ((!is_unit && !is_indexed) || keywords_is_structural(keyword.text) || header_obstacle(keyword.text, value))
            continue;
        failed |= json_object_set(values, keyword.text, value);
        json_object_del(attributes, name);
    }
    return !failed;
}
