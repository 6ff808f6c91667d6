/* Works out the keywords that give an HDU the structure to hold some columns. */
#include "structure.h"

#include <stdio.h>
#include <sys/param.h>

#include "header.h"

enum {
    MAX_FIELDS = 999
};

bool column_is_text(const struct column *column)
{
    return column->datatype == SHORE_STRING || strcmp(shore_type_text(column->leaf, "encoding"), "padded") == 0;
}

static int bitpix_of(const struct column *column)
{
    return code_for(column->datatype) ? code_for(column->datatype)->bitpix : 0;
}

bool structure_holds(enum hdu_kind kind, const struct column *columns, size_t count)
{
    if (kind == KIND_IMAGE)
        return count == 0 || (count == 1 && bitpix_of(columns));

    bool holds = count <= MAX_FIELDS && (kind == KIND_TABLE || (count > 0 && bitpix_of(columns)));
    for (size_t i = 0; i < count; i++) {
        holds &= columns[i].shape[0] == columns[0].shape[0];
        if (kind == KIND_GROUPS)
            holds &= columns[i].datatype == columns[0].datatype && (columns[i].rank > 1) == (i + 1 == count);
    }
    return holds;
}

static int set_integer(json_t *values, const char *stem, size_t index, uint64_t value)
{
    return values_set(values, stem, index, json_integer((json_int_t)value));
}

static int describe_start(json_t *values, const char *extension, json_int_t bitpix, const uint64_t *shape,
                          uint32_t rank)
{
    int failed = extension ? values_set(values, "XTENSION", 0, json_string(extension))
                           : values_set(values, "SIMPLE", 0, json_true());

    failed |= values_set(values, "BITPIX", 0, json_integer(bitpix));
    failed |= set_integer(values, "NAXIS", 0, rank);
    for (uint32_t axis = 1; axis <= rank; axis++)
        failed |= set_integer(values, "NAXIS", axis, shape[rank - axis]);
    if (extension) {
        failed |= set_integer(values, "PCOUNT", 0, 0);
        failed |= set_integer(values, "GCOUNT", 0, 1);
    }
    return failed;
}

/* The name that the column came with, unless it was renamed since. JSON null if it had none. */
static json_t *name_of(const struct column *column)
{
    json_t *renamed = shore_type_detail(column->leaf, "renamed");
    json_t *name = json_string(column->name);

    if (!json_equal(json_array_get(renamed, 1), name))
        return name;
    json_decref(name);
    return json_incref(json_array_get(renamed, 0));
}

static shore_status describe_name(const struct file *file, const struct column *column, const char *stem, size_t index,
                                  json_t *values)
{
    json_auto_t *name = name_of(column);
    size_t length = strlen(column->name);

    if (header_obstacle(stem, name) || column->name[length - 1] == ' ')
        return file->host->fail(SHORE_UNSUPPORTED, "FITS cannot have a field named \"%s\"", column->name);
    return json_is_null(name) || values_set(values, stem, index, json_incref(name)) == 0 ? SHORE_OK
                                                                                         : file_out_of_memory(file);
}

static bool still_fits(const struct column *column, const char *tform, const char *tdim)
{
    struct field field;

    if (!tform || !field_parse(&field, tform, tdim ? tdim : "") || field.rank != column->rank - 1 ||
        memcmp(field.shape, column->shape + 1, field.rank * sizeof *field.shape) != 0)
        return false;
    if (field.descriptor)
        return !code_for(column->datatype);
    if (column_is_text(column))
        return field.code->letter == 'A' && field.text_width >= column->text_width;
    return field.code->datatype == column->datatype || field.code->shifted == column->datatype;
}

/* Returns the number of elements in a row. */
static uint64_t format_axes(const struct column *column, char *tdim, size_t size)
{
    uint64_t count = column_is_text(column) ? MAX(column->text_width, 1) : 1;
    size_t length = column_is_text(column) ? (size_t)snprintf(tdim, size, ",%llu", (unsigned long long)count) : 0;

    for (uint32_t axis = column->rank; axis-- > 1;) {
        count *= column->shape[axis];
        length += (size_t)snprintf(tdim + length, size - length, ",%llu", (unsigned long long)column->shape[axis]);
    }
    snprintf(tdim + length, size - length, ")");
    tdim[0] = '(';
    return count;
}

static shore_status describe_form(const struct file *file, const struct column *column, size_t index, json_t *values)
{
    const char *tform = json_string_value(shore_type_detail(column->leaf, "tform"));
    const char *tdim = json_string_value(shore_type_detail(column->leaf, "tdim"));
    const struct code *code = code_for(column->datatype);
    char made_tform[FLEN_VALUE] = "1QB";
    char made_tdim[SHORE_MAX_AXES * sizeof ",18446744073709551615"];

    if (!still_fits(column, tform, tdim)) {
        unsigned long long count = format_axes(column, made_tdim, sizeof made_tdim);
        shore_datatype elements =
            shore_datatype_named(shore_type_text(json_object_get(column->leaf, "details"), "elements"));
        if (code || column_is_text(column))
            snprintf(made_tform, sizeof made_tform, "%llu%c", count, code ? code->letter : 'A');
        else if (code_for(elements) && code_for(elements)->datatype == elements)
            made_tform[2] = code_for(elements)->letter;
        tform = made_tform;
        tdim = still_fits(column, tform, NULL) ? NULL : made_tdim;
    }
    if (!still_fits(column, tform, tdim))
        return file->host->fail(SHORE_UNSUPPORTED, "a FITS table has no field for cells like those of %s",
                                column->name);

    int failed = values_set(values, "TFORM", index, json_string(tform));
    if (tdim)
        failed |= values_set(values, "TDIM", index, json_string(tdim));
    return failed ? file_out_of_memory(file) : SHORE_OK;
}

static shore_status describe_fields(const struct file *file, enum hdu_kind kind, const struct column *columns,
                                    size_t count, json_t *values)
{
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < count; i++) {
        status = describe_name(file, &columns[i], kind == KIND_TABLE ? "TTYPE" : "PTYPE", i + 1, values);
        if (status == SHORE_OK && kind == KIND_TABLE)
            status = describe_form(file, &columns[i], i + 1, values);
    }
    return status;
}

/* The rows of the last column are the groups, whose axis is the fastest, with a length of 0. */
static int describe_groups(const struct column *columns, size_t count, json_t *values, size_t *leading)
{
    const struct column *array = &columns[count - 1];
    uint64_t shape[SHORE_MAX_AXES] = {0};

    memcpy(shape, array->shape + 1, (array->rank - 1) * sizeof *shape);
    int failed = describe_start(values, NULL, bitpix_of(array), shape, array->rank);
    *leading = json_object_size(values);
    failed |= values_set(values, "GROUPS", 0, json_true());
    failed |= set_integer(values, "PCOUNT", 0, count - 1);
    return failed | set_integer(values, "GCOUNT", 0, array->shape[0]);
}

shore_status structure_describe(const struct file *file, enum hdu_kind kind, const struct column *columns, size_t count,
                                json_t *kept, json_t *values, size_t *leading)
{
    const char *extension = file->number > 0 ? "IMAGE" : NULL;
    json_int_t kept_bitpix = json_integer_value(json_object_get(kept, "BITPIX"));
    int failed;

    if (kind == KIND_GROUPS) {
        failed = describe_groups(columns, count, values, leading);
        return failed ? file_out_of_memory(file) : describe_fields(file, kind, columns, count - 1, values);
    }

    if (kind == KIND_TABLE) {
        failed = describe_start(values, "BINTABLE", BYTE_IMG, (uint64_t[]){count ? columns->shape[0] : 0, 0}, 2);
        failed |= set_integer(values, "TFIELDS", 0, count);
    } else if (count > 0) {
        failed = describe_start(values, extension, bitpix_of(columns), columns->shape, columns->rank);
    } else {
        failed = describe_start(values, extension, kept_bitpix ? kept_bitpix : BYTE_IMG, NULL, 0);
    }
    *leading = json_object_size(values);
    if (failed)
        return file_out_of_memory(file);
    return kind == KIND_TABLE ? describe_fields(file, kind, columns, count, values) : SHORE_OK;
}
