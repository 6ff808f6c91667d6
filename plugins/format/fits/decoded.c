/* Reads, through CFITSIO, the HDUs that are not stored as plain numbers: compressed images and ASCII tables. */
#include "decoded.h"

#include <math.h>

#include <shore/builtin/json.h>

#include "keywords.h"

static int type_of(const struct code *code)
{
    static const int types[] = {
        ['B'] = TBYTE, ['I'] = TSHORT, ['J'] = TINT, ['K'] = TLONGLONG, ['E'] = TFLOAT, ['D'] = TDOUBLE};

    return types[(unsigned char)code->letter];
}

/* Floats that were stored as integers have a value that stands for NaN. For others, CFITSIO would take an infinity for
 * one too. */
static bool is_quantized(fitsfile *fits)
{
    double scale;
    int column;
    int as_column = 0;
    int as_keyword = 0;

    fits_write_errmark();
    fits_get_colnum(fits, CASEINSEN, "ZSCALE", &column, &as_column);
    fits_read_key(fits, TDOUBLE, "ZSCALE", &scale, NULL, &as_keyword);
    fits_clear_errmark();
    return !as_column || !as_keyword;
}

static shore_status read_tiles(void *context, const shore_box *box, void *records)
{
    const struct rows *rows = context;
    fitsfile *fits = rows->file->fits;
    const struct code *code = rows->layout->fields->code;
    long first[SHORE_MAX_AXES];
    long last[SHORE_MAX_AXES];
    long step[SHORE_MAX_AXES];
    float single = NAN;
    double real = NAN;
    void *missing = NULL;
    int any_missing = 0;
    int error = 0;

    for (uint32_t axis = 0, other = box->rank - 1; axis < box->rank; axis++, other--) {
        first[other] = (long)box->start[axis] + 1;
        last[other] = (long)(box->start[axis] + box->count[axis]);
        step[other] = 1;
    }
    if (code->bitpix < 0 && is_quantized(fits))
        missing = code->letter == 'E' ? (void *)&single : &real;

    fits_set_bscale(fits, 1, 0, &error);
    fits_read_subset(fits, type_of(code), first, last, step, missing, records, &any_missing, &error);
    if (!error)
        rows_unpack(rows->layout, records, shore_product(box->count, box->rank));
    return file_check(rows->file, error, "decompress");
}

static bool is_about_compression(const char *keyword)
{
    static const char *const plain[] = {"ZIMAGE",   "ZCMPTYPE", "ZBITPIX", "ZNAXIS",   "ZMASKCMP", "ZQUANTIZ",
                                        "ZDITHER0", "ZSIMPLE",  "ZEXTEND", "ZTENSION", "ZBLOCKED", "ZPCOUNT",
                                        "ZGCOUNT",  "ZHECKSUM", "ZBLANK",  "ZDATASUM", "ZSCALE",   "ZZERO"};
    static const char *const indexed[] = {"ZNAXIS", "ZTILE", "ZNAME", "ZVAL"};
    bool found = false;

    for (size_t i = 0; i < SHORE_COUNT(plain); i++)
        found |= strcmp(keyword, plain[i]) == 0;
    for (size_t i = 0; i < SHORE_COUNT(indexed); i++)
        found |= keyword_index(keyword, indexed[i]) > 0;
    return found;
}

static void adapt_image(json_t *values, uint64_t *tile)
{
    json_auto_t *stored = shore_json_copy(values);
    json_int_t rank = json_integer_value(json_object_get(stored, "ZNAXIS"));
    const char *keyword;
    json_t *value;

    json_object_foreach(stored, keyword, value) {
        if (is_about_compression(keyword) || keywords_is_structural(keyword))
            json_object_del(values, keyword);
    }
    json_object_set(values, "BITPIX", json_object_get(stored, "ZBITPIX"));
    json_object_set(values, "NAXIS", json_object_get(stored, "ZNAXIS"));
    if (json_integer_value(json_object_get(values, "BITPIX")) > 0 && !json_object_get(values, "BLANK"))
        json_object_set(values, "BLANK", json_object_get(stored, "ZBLANK"));

    /* By default a tile is one line. */
    for (size_t axis = 1; rank <= SHORE_MAX_AXES && (json_int_t)axis <= rank; axis++) {
        json_t *length = values_get(stored, "ZNAXIS", axis);
        json_t *given = values_get(stored, "ZTILE", axis);
        values_set(values, "NAXIS", axis, json_incref(length));
        tile[(size_t)rank - axis] = given || axis == 1 ? (uint64_t)json_integer_value(given ? given : length) : 1;
    }
}

static int read_text_field(const struct rows *rows, const struct field *field, uint64_t row, char *cell)
{
    fitsfile *fits = rows->file->fits;
    union {
        LONGLONG integer;
        double real;
    } missing, number;
    int any_missing = 0;
    int error = 0;

    if (field->code->letter == 'A') {
        LONGLONG start = 0;
        fits_read_key(fits, TLONGLONG, keyword_of("TBCOL", field->index).text, &start, NULL, &error);
        return fits_read_tblbytes(fits, (LONGLONG)row + 1, start, (LONGLONG)field->count, (unsigned char *)cell,
                                  &error);
    }

    if (field->code->letter == 'K')
        missing.integer = INT64_MIN;
    else
        missing.real = NAN;
    fits_set_tscale(fits, (int)field->index, 1, 0, &error);
    fits_read_col(fits, type_of(field->code), (int)field->index, (LONGLONG)row + 1, 1, 1, &missing, &number,
                  &any_missing, &error);
    memcpy(cell, &number, sizeof number);
    return error;
}

static shore_status read_lines(void *context, const shore_box *box, void *records)
{
    const struct rows *rows = context;
    const struct layout *layout = rows->layout;
    int error = 0;

    for (uint64_t row = 0; !error && row < box->count[0]; row++) {
        for (const struct field *field = layout->fields; !error && field < layout->fields + layout->count; field++)
            error = read_text_field(rows, field, box->start[0] + row,
                                    (char *)records + row * layout->record_size + field->record_offset);
    }
    if (!error)
        rows_unpack(layout, records, box->count[0]);
    return file_check(rows->file, error, "read");
}

static void adapt_table(const struct file *file, json_t *values)
{
    json_int_t count = json_integer_value(json_object_get(values, "TFIELDS"));

    for (size_t index = 1; (json_int_t)index <= count; index++) {
        int type = 0;
        long width = 0;
        int error = 0;

        fits_get_coltype(file->fits, (int)index, &type, NULL, &width, &error);
        bool is_real = type == TFLOAT || type == TDOUBLE;
        values_set(values, "TFORM", index,
                   type == TSTRING ? json_sprintf("%ldA", width) : json_string(is_real ? "D" : "K"));
        if (is_real || type == TSTRING)
            json_object_del(values, keyword_of("TNULL", index).text);
        else if (values_get(values, "TNULL", index))
            values_set(values, "TNULL", index, json_integer(INT64_MIN));
    }
}

shore_box_function *decoded_adapt(const struct file *file, json_t *values, uint64_t *tile)
{
    int type = 0;
    int error = 0;

    if (fits_is_compressed_image(file->fits, &error)) {
        adapt_image(values, tile);
        return read_tiles;
    }
    if (fits_get_hdu_type(file->fits, &type, &error) == 0 && type == ASCII_TBL) {
        adapt_table(file, values);
        return read_lines;
    }
    return NULL;
}
