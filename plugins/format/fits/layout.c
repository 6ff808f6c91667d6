/* Works out from the values of a header how its data is laid out, as rows of fields. */
#include "layout.h"

#include <ctype.h>
#include <endian.h>
#include <sys/param.h>

enum {
    MAX_FIELDS = 100000,
    MAX_ROW_SIZE = 1 << 30,
};

static const struct code codes[] = {
    {'L', 0, 1, SHORE_BOOL},
    {'X', 0, 1, SHORE_BOOL},
    {'A', 0, 1, SHORE_STRING},
    {'B', BYTE_IMG, 1, SHORE_UINT8, SHORE_INT8, -0x1p7},
    {'I', SHORT_IMG, 2, SHORE_INT16, SHORE_UINT16, 0x1p15},
    {'J', LONG_IMG, 4, SHORE_INT32, SHORE_UINT32, 0x1p31},
    {'K', LONGLONG_IMG, 8, SHORE_INT64, SHORE_UINT64, 0x1p63},
    {'E', FLOAT_IMG, 4, SHORE_FLOAT32},
    {'D', DOUBLE_IMG, 8, SHORE_FLOAT64},
    {'C', 0, 8, SHORE_COMPLEX64},
    {'M', 0, 16, SHORE_COMPLEX128},
};

const char *kind_name(enum hdu_kind kind)
{
    return (const char *[]){[KIND_IMAGE] = "image", [KIND_TABLE] = "table", [KIND_GROUPS] = "groups"}[kind];
}

const struct code *code_for(shore_datatype datatype)
{
    for (size_t i = 0; shore_datatype_size(datatype) > 0 && i < SHORE_COUNT(codes); i++) {
        if (codes[i].datatype == datatype || codes[i].shifted == datatype)
            return &codes[i];
    }
    return NULL;
}

static const struct code *code_with(int letter, json_int_t bitpix)
{
    for (size_t i = 0; i < SHORE_COUNT(codes); i++) {
        if (codes[i].letter == letter || (bitpix && codes[i].bitpix == bitpix))
            return &codes[i];
    }
    return NULL;
}

/* FITS lists axes with the fastest first, and that of a string's characters is no axis of its column. */
static void parse_shape(struct field *field, const char *tdim)
{
    uint64_t lengths[SHORE_MAX_DIMS];
    uint32_t rank = 0;
    char *end = NULL;

    for (const char *next = strchr(tdim, '('); next && rank < SHORE_MAX_DIMS; next = strchr(end, ','))
        lengths[rank++] = strtoull(next + 1, &end, 10);
    bool is_text = field->code->letter == 'A';
    if (rank == 0 || shore_product(lengths, rank) != field->count) {
        lengths[0] = field->count;
        rank = is_text || field->code->letter == 'X' || field->count != 1;
    }

    field->text_width = is_text ? lengths[0] : 0;
    for (field->rank = 0; rank > is_text;)
        field->shape[field->rank++] = lengths[--rank];
}

bool field_parse(struct field *field, const char *tform, const char *tdim)
{
    char *rest = (char *)tform + strspn(tform, " ");

    field->count = isdigit((unsigned char)*rest) ? strtoull(rest, &rest, 10) : 1;
    int letter = toupper((unsigned char)*rest);
    field->descriptor = (char)(letter == 'P' || letter == 'Q' ? letter : 0);
    field->code = code_with(field->descriptor ? toupper((unsigned char)rest[1]) : letter, 0);
    if (!field->code || (field->descriptor && field->count > 1))
        return false;

    field->rank = 0;
    if (!field->descriptor)
        parse_shape(field, tdim);
    return true;
}

json_t *field_leaf(const struct layout *layout, const struct field *field)
{
    const struct code *code = field->code;
    shore_datatype datatype = field->is_shifted ? code->shifted : code->datatype;
    const char *encoding = code->letter == 'A' ? "padded" : NULL;
    size_t width = encoding ? field->text_width : code->width;

    if (field->descriptor) {
        datatype = code->letter == 'A' ? SHORE_STRING : SHORE_BYTES;
        encoding = "sequence";
        width = sizeof(shore_sequence);
    }

    json_t *shape = json_array();
    for (uint32_t axis = 0; axis < field->rank; axis++)
        json_array_append_new(shape, json_integer((json_int_t)field->shape[axis]));
    return json_pack("{ss ss* sI so sI sb}", "datatype", shore_datatype_name(datatype), "encoding", encoding, "width",
                     (json_int_t)width, "shape", shape, "offset", (json_int_t)field->record_offset, "swapped",
                     !encoding && !layout->is_decoded && BYTE_ORDER == LITTLE_ENDIAN);
}

static uint64_t count_of(json_t *values, const char *stem, size_t index)
{
    json_int_t count = json_integer_value(values_get(values, stem, index));

    return (uint64_t)MAX(count, 0);
}

static const char *text_of(json_t *values, const char *stem, size_t index)
{
    return shore_type_text(values, keyword_of(stem, index).text);
}

static bool is_shifted(json_t *values, const struct field *field)
{
    json_t *scale = values_get(values, field->index ? "TSCAL" : "BSCALE", field->index);
    json_t *zero = values_get(values, field->index ? "TZERO" : "BZERO", field->index);

    return field->code->shifted && !field->descriptor && json_number_value(zero) == field->code->shift &&
           (!scale || json_number_value(scale) == 1);
}

/* The axes from NAXIS`first` on, slowest first. */
static uint32_t read_axes(json_t *values, size_t first, uint64_t *shape)
{
    uint32_t rank = 0;

    for (size_t axis = count_of(values, "NAXIS", 0); axis >= first; axis--)
        shape[rank++] = count_of(values, "NAXIS", axis);
    return rank;
}

static void describe_image(struct layout *layout, json_t *values, const struct code *code)
{
    layout->rank = read_axes(values, 1, layout->shape);
    layout->count = layout->rank > 0;
    layout->fields[0] = (struct field){code, .prefix = 'B', .count = 1};
    layout->fields[0].is_shifted = is_shifted(values, layout->fields);
}

static void describe_groups(struct layout *layout, json_t *values, const struct code *code)
{
    struct field *array = &layout->fields[layout->count];

    for (size_t i = 0; i < layout->count; i++)
        layout->fields[i] = (struct field){code, .prefix = 'P', .index = i + 1, .count = 1};
    *array = (struct field){code, .prefix = 'B'};
    array->rank = read_axes(values, 2, array->shape);
    array->count = shore_product(array->shape, array->rank);

    layout->count += array->rank > 0;
    layout->shape[layout->rank++] = count_of(values, "GCOUNT", 0);
}

static bool describe_table(struct layout *layout, json_t *values)
{
    layout->shape[layout->rank++] = count_of(values, "NAXIS", 2);
    for (size_t index = 1; index <= layout->count; index++) {
        struct field *field = &layout->fields[index - 1];
        *field = (struct field){.prefix = 'T', .index = index};
        if (!field_parse(field, text_of(values, "TFORM", index), text_of(values, "TDIM", index)))
            return false;
        field->is_shifted = is_shifted(values, field);
    }
    return true;
}

static size_t size_in_row(const struct field *field)
{
    if (field->descriptor)
        return field->count * 2 * (field->descriptor == 'P' ? sizeof(uint32_t) : sizeof(uint64_t));
    return field->code->letter == 'X' ? howmany(field->count, 8) : field->count * field->code->width;
}

static bool place_fields(struct layout *layout)
{
    for (struct field *field = layout->fields; field < layout->fields + layout->count; field++) {
        if (field->count > MAX_ROW_SIZE)
            return false;
        field->record_offset = field->row_offset = layout->row_size;
        layout->row_size += size_in_row(field);
    }

    layout->record_size = layout->row_size;
    for (struct field *field = layout->fields; field < layout->fields + layout->count; field++) {
        if (field->descriptor || field->code->letter == 'X') {
            field->record_offset = layout->record_size;
            layout->record_size += field->descriptor ? sizeof(shore_sequence) : field->count;
        }
    }
    return layout->record_size <= MAX_ROW_SIZE;
}

static enum hdu_kind kind_of(json_t *values)
{
    if (json_object_get(values, "XTENSION"))
        return strstr(text_of(values, "XTENSION", 0), "TABLE") ? KIND_TABLE : KIND_IMAGE;
    bool is_grouped = json_is_true(json_object_get(values, "GROUPS")) && count_of(values, "NAXIS", 0) > 0;
    return is_grouped && count_of(values, "NAXIS", 1) == 0 ? KIND_GROUPS : KIND_IMAGE;
}

shore_status layout_init(struct layout *layout, const struct file *file, json_t *values)
{
    const struct code *code = code_with(0, json_integer_value(json_object_get(values, "BITPIX")));

    layout->kind = kind_of(values);
    if (layout->kind != KIND_IMAGE)
        layout->count = count_of(values, layout->kind == KIND_TABLE ? "TFIELDS" : "PCOUNT", 0);
    if (count_of(values, "NAXIS", 0) > SHORE_MAX_AXES)
        return file->host->fail(SHORE_TOO_LARGE, "HDU %d has more than %d axes", file->number, SHORE_MAX_AXES);
    if (layout->count > MAX_FIELDS)
        return file->host->fail(SHORE_TOO_LARGE, "HDU %d has more than %d fields", file->number, MAX_FIELDS);
    layout->fields = calloc(layout->count + 1, sizeof *layout->fields);
    if (!layout->fields)
        return file_out_of_memory(file);

    if (!code || (layout->kind == KIND_TABLE && !describe_table(layout, values)))
        return file->host->fail(SHORE_DAMAGED, "HDU %d has a BITPIX or a TFORM that FITS does not know", file->number);
    if (layout->kind == KIND_IMAGE)
        describe_image(layout, values, code);
    if (layout->kind == KIND_GROUPS)
        describe_groups(layout, values, code);
    if (!place_fields(layout))
        return file->host->fail(SHORE_TOO_LARGE, "one row of HDU %d takes more than 1 GiB", file->number);

    uint64_t rows_size = shore_product((uint64_t[]){shore_product(layout->shape, layout->rank), layout->row_size}, 2);
    uint64_t heap_size = layout->kind == KIND_TABLE ? count_of(values, "PCOUNT", 0) : 0;
    if (rows_size > INT64_MAX / 2 || heap_size > INT64_MAX / 2)
        return file->host->fail(SHORE_TOO_LARGE, "the size of HDU %d overflows", file->number);
    layout->heap_offset = json_object_get(values, "THEAP") ? count_of(values, "THEAP", 0) : rows_size;
    layout->data_size = rows_size + heap_size;
    return SHORE_OK;
}

void layout_clear(struct layout *layout)
{
    free(layout->fields);
}
