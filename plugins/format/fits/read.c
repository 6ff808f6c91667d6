/* Imports a FITS file: its primary HDU as the object, and each extension as a sub-object. */
#include "read.h"

#include <ctype.h>
#include <stdio.h>

#include "decoded.h"
#include "integrity.h"
#include "keywords.h"

struct source {
    struct file file;
    shore_importer *importer;
    json_t *extensions; /* the names of the sub-objects, in order */
    json_t *taken;      /* the same, as keys */
    json_t *primary;    /* its metadata, which is put when those are known */
};

static shore_status read_cards(const struct source *source, json_t *cards)
{
    bool replaced = false;
    int count = 0;
    int error = 0;

    fits_get_hdrspace(source->file.fits, &count, NULL, &error);
    for (int i = 1; !error && i <= count; i++) {
        char card[FLEN_CARD] = "";
        fits_read_record(source->file.fits, i, card, &error);
        for (char *byte = card; *byte; byte++) {
            bool is_allowed = isascii(*byte) && isprint(*byte);
            replaced |= !is_allowed;
            *byte = (char)(is_allowed ? *byte : '?');
        }
        if (json_array_append_new(cards, json_string(card)) != 0)
            return file_out_of_memory(&source->file);
    }
    if (replaced)
        source->importer->warn("the header of HDU %d has bytes that FITS forbids; they become ?", source->file.number);
    return file_check(&source->file, error, "read the header of");
}

/* EXTNAME; if that is taken, with EXTVER or else the HDU's number after a dot. A new string that starts with a slash.
 */
static json_t *name_extension(const struct source *source, json_t *values)
{
    SHORE_AUTO_FREE char *name = strdup(shore_type_text(values, "EXTNAME"));
    json_int_t version = json_integer_value(json_object_get(values, "EXTVER"));

    if (!name)
        return NULL;
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '_';

    json_t *path = *name ? json_sprintf("/%s", name) : json_sprintf("/HDU%d", source->file.number);
    for (json_int_t suffix = version > 0 ? version : source->file.number;
         path && json_object_get(source->taken, json_string_value(path));
         suffix = suffix < source->file.number ? source->file.number : suffix + 1) {
        json_decref(path);
        path = json_sprintf("/%s.%" JSON_INTEGER_FORMAT, *name ? name : "HDU", suffix);
    }
    return path;
}

/* As in astropy, a name that is taken gets an underscore in front. */
static json_t *name_field(const struct field *field, json_t *given, json_t *taken)
{
    json_t *name = json_string_length(given) > 0 ? json_incref(given) : json_sprintf("col%zu", field->index);

    while (name && json_object_get(taken, json_string_value(name))) {
        json_auto_t *other = name;
        name = json_sprintf("_%s", json_string_value(other));
    }
    if (name)
        json_object_set(taken, json_string_value(name), json_true());
    return name;
}

/* The axes from NAXIS`first` on take their names from CTYPE, if that names each of them once. */
static void name_axes(json_t *metadata, json_t *values, size_t first)
{
    json_auto_t *names = first > 1 ? json_pack("[n]") : json_array();
    json_auto_t *taken = json_object();

    for (size_t axis = (size_t)json_integer_value(json_object_get(values, "NAXIS")); axis >= first; axis--) {
        json_t *name = values_get(values, "CTYPE", axis);
        if (json_string_length(name) == 0 || json_object_get(taken, json_string_value(name)))
            return;
        json_object_set(taken, json_string_value(name), json_true());
        json_array_append(names, name);
    }
    json_object_set(metadata, "dimensions", names);
}

/* What export needs to write the same TTYPE, TFORM and TDIM again, and what a user needs to read a cell of bytes. */
static json_t *details_of(const struct field *field, json_t *values, json_t *given, json_t *name)
{
    bool is_renamed = !json_equal(given, name);
    shore_datatype elements = field->code->datatype == SHORE_BOOL ? SHORE_UINT8 : field->code->datatype;

    return json_pack("{sO* sO* so* ss*}", "tform", values_get(values, "TFORM", field->index), "tdim",
                     values_get(values, "TDIM", field->index), "renamed",
                     is_renamed ? json_pack("[O?O]", given, name) : NULL, "elements",
                     field->descriptor && elements != SHORE_STRING ? shore_datatype_name(elements) : NULL);
}

static json_t *describe_field(const struct layout *layout, const struct field *field, json_t *values, json_t *taken)
{
    json_auto_t *leaf = field_leaf(layout, field);
    json_auto_t *metadata = keywords_claim(values, field);

    if (json_object_set(leaf, "metadata", metadata) != 0)
        return NULL;
    if (field->index == 0) {
        name_axes(metadata, values, layout->kind == KIND_GROUPS ? 2 : 1);
        json_object_set_new(leaf, "name", json_string(layout->kind == KIND_GROUPS ? "DATA" : "data"));
        return json_incref(leaf);
    }

    json_t *given = values_get(values, field->prefix == 'T' ? "TTYPE" : "PTYPE", field->index);
    json_auto_t *name = name_field(field, given, taken);
    json_auto_t *details = details_of(field, values, given, name);
    if (json_object_set(leaf, "name", name) != 0 || !details ||
        (json_object_size(details) > 0 && json_object_set(leaf, "details", details) != 0))
        return NULL;
    return json_incref(leaf);
}

/* Takes the keywords of the columns out of `values`. */
static json_t *describe_table(const struct layout *layout, json_t *values)
{
    json_auto_t *type = json_pack("{s[] sI}", "members", "width", (json_int_t)layout->record_size);
    json_auto_t *taken = json_pack("{sO*}", "DATA", layout->kind == KIND_GROUPS ? json_true() : NULL);

    for (size_t i = 0; i < layout->count; i++) {
        json_t *member = describe_field(layout, &layout->fields[i], values, taken);
        if (json_array_append_new(json_object_get(type, "members"), member) != 0)
            return NULL;
    }
    return json_incref(type);
}

static shore_status read_data(const struct source *source, const char *object, json_t *values, enum hdu_kind *kind)
{
    const struct file *file = &source->file;
    shore_dataset dataset = {""};
    shore_box_function *decode = decoded_adapt(file, values, dataset.tile);
    AUTO_LAYOUT layout = {.is_decoded = decode};
    LONGLONG start = 0;
    int error = 0;

    shore_status status = file_check(file, fits_get_hduaddrll(file->fits, NULL, &start, NULL, &error), "read");
    if (status == SHORE_OK)
        status = layout_init(&layout, file, values);
    *kind = layout.kind;
    if (status != SHORE_OK || layout.count == 0)
        return status;

    json_auto_t *type = describe_table(&layout, values);
    if (!type)
        return file_out_of_memory(file);
    dataset.type = type;
    dataset.rank = layout.rank;
    memcpy(dataset.shape, layout.shape, sizeof dataset.shape);

    struct rows rows = {file, &layout, (uint64_t)start};
    status = source->importer->put_dataset(source->importer, object, &dataset, decode ? decode : rows_read, &rows);
    free(rows.cells);
    return status;
}

static bool is_known(json_t *values)
{
    static const char *const known[] = {"", "IMAGE", "IUEIMAGE", "TABLE", "BINTABLE", "A3DTABLE", "3DTABLE"};
    bool found = false;

    for (size_t i = 0; i < SHORE_COUNT(known); i++)
        found |= strcmp(shore_type_text(values, "XTENSION"), known[i]) == 0;
    return found;
}

static shore_status import_hdu(struct source *source, json_t *cards, json_t *values, bool sealed)
{
    bool is_primary = source->file.number == 0;
    json_auto_t *path = is_primary ? json_string("") : name_extension(source, values);
    const char *object = json_string_value(path);
    enum hdu_kind kind = KIND_IMAGE;
    const char *keyword;
    json_t *value;
    void *next;

    if (!path || json_object_set(source->taken, object, json_true()) != 0 ||
        (!is_primary && json_array_append_new(source->extensions, json_string(object + 1)) != 0))
        return file_out_of_memory(&source->file);
    shore_status status = read_data(source, object, values, &kind);
    if (status != SHORE_OK)
        return status;

    json_object_foreach_safe(values, next, keyword, value) {
        if (keywords_is_structural(keyword))
            json_object_del(values, keyword);
    }
    json_auto_t *metadata =
        json_pack("{sO s{ss sO sb sO*}}", "attributes", values, "details", "fits", kind_name(kind), "cards", cards,
                  "sealed", sealed, "extensions", is_primary ? source->extensions : NULL);
    if (!metadata)
        return file_out_of_memory(&source->file);
    if (!is_primary)
        return source->importer->put_object(source->importer, object, metadata);
    source->primary = json_incref(metadata);
    return SHORE_OK;
}

static shore_status read_hdu(struct source *source, bool *is_last)
{
    struct file *file = &source->file;
    json_auto_t *cards = json_array();
    bool sealed = false;
    int error = 0;

    fits_clear_errmsg();
    if (fits_movabs_hdu(file->fits, file->number + 1, NULL, &error) == END_OF_FILE || error == READ_ERROR)
        return file->host->fail(SHORE_DAMAGED, "it is truncated or damaged in the header of HDU %d", file->number);
    shore_status status = error ? file_check(file, error, "read") : read_cards(source, cards);
    if (status != SHORE_OK)
        return status;

    json_auto_t *values = cards_values(cards);
    status = values ? integrity_check(file, source->importer, values, &sealed, is_last) : file_out_of_memory(file);
    if (status != SHORE_OK || is_known(values))
        return status == SHORE_OK ? import_hdu(source, cards, values, sealed) : status;
    source->importer->warn("left out HDU %d: SHORE has no place for an extension of the type %s", file->number,
                           shore_type_text(values, "XTENSION"));
    return SHORE_OK;
}

/* A file that is cut between two HDUs shows it only by this keyword, which some programs leave stale. */
static void compare_count(const struct source *source)
{
    json_int_t stated = json_integer_value(json_object_get(json_object_get(source->primary, "attributes"), "NEXTEND"));

    if (stated > source->file.number)
        source->importer->warn("it may be truncated: NEXTEND is %" JSON_INTEGER_FORMAT ", but it has %d extensions",
                               stated, source->file.number);
}

shore_status read_file(void *instance, shore_importer *importer)
{
    json_auto_t *extensions = json_array();
    json_auto_t *taken = json_object();
    struct source source = {{instance, importer->file.descriptor}, importer, extensions, taken};
    bool is_last = false;

    shore_status status = file_open(&source.file, READONLY);
    while (status == SHORE_OK && (status = read_hdu(&source, &is_last)) == SHORE_OK && !is_last)
        source.file.number++;
    if (status == SHORE_OK) {
        compare_count(&source);
        status = importer->put_object(importer, "", source.primary);
    }

    json_decref(source.primary);
    file_close(&source.file);
    return status;
}
