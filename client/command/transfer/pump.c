/* Moves a dataset's records, box by box, between a format plugin and one window for each of their fields. */
#include "pump.h"

#include "boxes.h"
#include "decode.h"
#include "encode.h"

static shore_status put_field(struct pump *pump, size_t index, const shore_box *box, void *records)
{
    struct field *field = &pump->record->fields[index];
    struct strided source = field_elements(pump->record, field, box, records);
    shore_box cells = field_box(field, box);
    AUTO_ELEMENTS elements = {0};

    shore_status status = decode(field, &source, &elements);
    if (status != SHORE_OK)
        return status;
    if (elements.datatype != field->datatype) {
        pump->not_text = field;
        return fail(SHORE_MISMATCH, "%s is not UTF-8", field->name);
    }
    return window_put(&pump->windows[index], &cells, &elements);
}

static shore_status box_in(void *context, const shore_box *box)
{
    struct pump *pump = context;
    size_t size = box_records(box) * pump->record->size;

    SHORE_AUTO_FREE void *records = malloc(size + 1);
    if (!records)
        return fail_memory();

    shore_status status = size > 0 ? pump->function(pump->context, box, records) : SHORE_OK;
    for (size_t i = 0; status == SHORE_OK && i < pump->record->count; i++)
        status = put_field(pump, i, box, records);
    return status;
}

static shore_status get_field(const struct pump *pump, size_t index, const shore_box *box, void *records,
                              struct elements *elements)
{
    const struct field *field = &pump->record->fields[index];
    struct strided target = field_elements(pump->record, field, box, records);
    shore_box cells = field_box(field, box);
    bool in_place = field->encoding == ENCODING_NATIVE && strided_is_packed(&target);
    size_t limit = box_records(box) > 1 ? BOX_BYTES / pump->record->count : 0;

    shore_status status = window_get(&pump->windows[index], &cells, in_place ? target.first : NULL, limit, elements);
    return status == SHORE_OK ? encode(field, elements, &target) : status;
}

static shore_status box_out(void *context, const shore_box *box)
{
    const struct pump *pump = context;
    const size_t count = pump->record->count;
    SHORE_AUTO_FREE void *records = malloc(box_records(box) * pump->record->size + 1);
    SHORE_AUTO_FREE struct elements *held = calloc(count, sizeof *held);

    if (!records || !held)
        return fail_memory();

    shore_status status = SHORE_OK;
    for (size_t i = 0; status == SHORE_OK && i < count; i++)
        status = get_field(pump, i, box, records, &held[i]);
    if (status == SHORE_OK)
        status = pump->function(pump->context, box, records);

    for (size_t i = 0; i < count; i++)
        elements_clear(&held[i]);
    return status;
}

static shore_status visit_boxes(struct pump *pump, shore_status (*visit)(void *, const shore_box *))
{
    const shore_dataset *dataset = pump->dataset;

    return boxes_visit(&(struct boxes){dataset->name, box_of_dataset(dataset), dataset->tile, pump->record->size,
                                       pump->record->cost, visit, pump});
}

bool pump_is_single(const struct pump *pump)
{
    shore_box whole = box_of_dataset(pump->dataset);

    return box_records(&whole) <=
           boxes_limit(&(struct boxes){NULL, whole, pump->dataset->tile, .record_cost = pump->record->cost});
}

shore_status pump_in(struct pump *pump)
{
    shore_box whole = box_of_dataset(pump->dataset);

    pump->not_text = NULL;

    /* Rows of empty cells are rows all the same. */
    return box_records(&whole) == 0 ? box_in(pump, &whole) : visit_boxes(pump, box_in);
}

shore_status pump_out(struct pump *pump)
{
    return visit_boxes(pump, box_out);
}
