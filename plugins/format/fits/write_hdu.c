/* Writes some columns as one HDU. */
#include "write_hdu.h"

#include <sys/param.h>

#include <shore/builtin/json.h>

#include "header.h"
#include "keywords.h"
#include "rows.h"

struct header {
    json_t *values;
    size_t leading;
    json_t *kept_cards;
    json_t *kept_values;
};

static void warn_of(const struct target *target, const char *name, const char *owner, const char *reason)
{
    target->exporter->warn("left out the attribute %s of %s: %s", name, *owner ? owner : "/", reason);
}

/* What the header came with can be written as it came, whatever it is. */
static int add_attributes(const struct target *target, const struct header *header, json_t *attributes,
                          const char *owner)
{
    const char *name;
    json_t *value;
    int failed = 0;

    json_object_foreach(attributes, name, value) {
        bool is_kept = json_equal(value, json_object_get(header->kept_values, name));
        const char *reason = is_kept ? NULL : header_obstacle(name, value);
        if (keywords_is_structural(name) || json_object_get(header->values, name))
            reason = "the header needs that keyword for another value";
        if (!reason)
            failed |= json_object_set(header->values, name, value);
        else if (!json_equal(value, json_object_get(header->values, name)))
            warn_of(target, name, owner, reason);
    }
    return failed;
}

static int add_column(const struct target *target, const struct header *header, const struct column *column,
                      struct field *field)
{
    json_auto_t *rest = column->attributes ? shore_json_copy(column->attributes) : json_object();
    const char *name;
    json_t *value;

    field->is_shifted = column->datatype == field->code->shifted;
    if (!rest || !keywords_restore(header->values, field, rest, header->kept_values))
        return -1;
    if (field->index == 0)
        return add_attributes(target, header, rest, column->name);
    json_object_foreach(rest, name, value)
        warn_of(target, name, column->name, "a field has no keyword for it");
    return 0;
}

static shore_status complete_header(const struct target *target, const struct hdu *hdu, const struct header *header,
                                    struct layout *layout)
{
    int failed = 0;

    if (hdu->kind == KIND_TABLE)
        failed |= values_set(header->values, "NAXIS", 1, json_integer((json_int_t)layout->row_size));
    for (size_t i = 0; i < hdu->count; i++)
        failed |= add_column(target, header, &hdu->columns[i], &layout->fields[i]);
    failed |= add_attributes(target, header, hdu->attributes, hdu->name);

    json_auto_t *extension = json_string(hdu->name);
    if (!header->kept_cards && target->file.number == 0)
        failed |= values_set(header->values, "EXTEND", 0, json_true());
    if (!header->kept_cards && *hdu->name && !json_object_get(header->values, "EXTNAME")) {
        if (header_obstacle("EXTNAME", extension))
            return target->file.host->fail(SHORE_UNSUPPORTED, "FITS cannot have an HDU named \"%s\"", hdu->name);
        failed |= values_set(header->values, "EXTNAME", 0, json_incref(extension));
    }
    return failed ? file_out_of_memory(&target->file) : SHORE_OK;
}

/* Sets *size to the bytes that it takes. */
static shore_status write_header(const struct target *target, const struct header *header, uint64_t *size)
{
    json_auto_t *cards = header_cards(header->values, header->leading, header->kept_cards);
    size_t index;
    json_t *card;

    if (json_array_append_new(cards, json_string("END")) != 0)
        return file_out_of_memory(&target->file);
    *size = roundup(json_array_size(cards) * CARD_SIZE, BLOCK_SIZE);
    SHORE_AUTO_FREE char *text = malloc(*size);
    if (!text)
        return file_out_of_memory(&target->file);

    memset(text, ' ', *size);
    json_array_foreach(cards, index, card) {
        if (json_is_string(card))
            memcpy(text + index * CARD_SIZE, json_string_value(card), MIN(json_string_length(card), CARD_SIZE));
    }
    return file_write(&target->file, target->size, text, *size);
}

static shore_status write_data(const struct target *target, const struct hdu *hdu, struct rows *rows)
{
    const struct layout *layout = rows->layout;
    json_auto_t *type = json_pack("{s[] sI}", "members", "width", (json_int_t)layout->record_size);
    shore_dataset dataset = {"", type, .rank = layout->rank};

    for (size_t i = 0; i < hdu->count; i++) {
        const struct column *column = &hdu->columns[i];
        json_t *leaf = field_leaf(layout, &layout->fields[i]);
        json_t *source = json_pack("{ss ss ss}", "name", column->name, "column", column->name, "datatype",
                                   shore_datatype_name(column->datatype));
        int failed = json_object_update_new(leaf, source);
        if (json_array_append_new(json_object_get(type, "members"), leaf) != 0 || failed)
            return file_out_of_memory(&target->file);
    }
    memcpy(dataset.shape, layout->shape, sizeof dataset.shape);
    return layout->record_size > 0 ? target->exporter->get_dataset(target->exporter, &dataset, rows_write, rows)
                                   : SHORE_OK;
}

/* The header keeps its size, since only numbers change. */
static shore_status note_heap(const struct target *target, const struct header *header, const struct rows *rows)
{
    const struct layout *layout = rows->layout;
    int failed = values_set(header->values, "PCOUNT", 0, json_integer((json_int_t)rows->heap_size));

    for (const struct field *field = layout->fields; field < layout->fields + layout->count; field++) {
        const char *tform = json_string_value(values_get(header->values, "TFORM", field->index));
        if (field->descriptor)
            failed |= values_set(
                header->values, "TFORM", field->index,
                json_sprintf("%.*s(%llu)", (int)strcspn(tform, "("), tform, (unsigned long long)field->longest));
    }
    return failed ? file_out_of_memory(&target->file) : write_header(target, header, &(uint64_t){0});
}

static shore_status finish(struct target *target, const struct hdu *hdu, uint64_t end)
{
    static const char zeros[BLOCK_SIZE];

    target->size = roundup(end, BLOCK_SIZE);
    shore_status status = file_write(&target->file, end, zeros, target->size - end);
    if (status == SHORE_OK && json_is_true(json_object_get(hdu->details, "sealed")) &&
        json_array_append_new(target->sealed, json_integer(target->file.number)) != 0)
        return file_out_of_memory(&target->file);
    target->file.number++;
    return status;
}

shore_status write_hdu(struct target *target, const struct hdu *hdu)
{
    const struct file *file = &target->file;
    json_t *kept_cards = json_object_get(hdu->details, "cards");
    json_auto_t *kept_values = cards_values(kept_cards);
    json_auto_t *values = json_object();
    struct header header = {values, 0, kept_cards, kept_values};
    AUTO_LAYOUT layout = {0};
    uint64_t header_size = 0;

    shore_status status =
        structure_describe(file, hdu->kind, hdu->columns, hdu->count, kept_values, values, &header.leading);
    if (status == SHORE_OK)
        status = layout_init(&layout, file, values);
    if (status == SHORE_OK)
        status = complete_header(target, hdu, &header, &layout);
    if (status == SHORE_OK)
        status = write_header(target, &header, &header_size);

    struct rows rows = {file, &layout, target->size + header_size};
    if (status == SHORE_OK)
        status = write_data(target, hdu, &rows);
    if (status == SHORE_OK && rows.heap_size > 0)
        status = note_heap(target, &header, &rows);
    return status == SHORE_OK ? finish(target, hdu, rows.start + layout.data_size + rows.heap_size) : status;
}
