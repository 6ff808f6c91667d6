/* Moves a dataset's records, box by box, between a format plugin and one window for each of their fields. */
#include "pump.h"

#include "array/boxes.h"
#include "core/pool.h"
#include "decode.h"
#include "encode.h"

struct load {
    struct pump *pump;
    shore_box box;
    void *records;
    struct pool_work work;
};

/* With a pool, one box is put while the next is read. */
struct intake {
    struct pool *pool;
    struct load loads[2];
    struct load *under_way;
};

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

static shore_status put_box(void *context, size_t index)
{
    struct load *load = context;
    shore_status status = SHORE_OK;

    (void)index;
    for (size_t i = 0; status == SHORE_OK && i < load->pump->record->count; i++)
        status = put_field(load->pump, i, &load->box, load->records);
    return status;
}

static shore_status await_put(struct intake *intake)
{
    struct load *load = intake->under_way;

    intake->under_way = NULL;
    return load ? pool_finish(intake->pool, &load->work) : SHORE_OK;
}

static shore_status box_in(void *context, const shore_box *box)
{
    struct intake *intake = context;
    struct load *load = &intake->loads[intake->under_way == &intake->loads[0]];
    const struct pump *pump = load->pump;
    size_t size = box_records(box) * pump->record->size;

    free(load->records);
    load->records = malloc(size + 1);
    load->box = *box;
    if (!load->records)
        return fail_memory();

    shore_status status = size > 0 ? pump->function(pump->context, box, load->records) : SHORE_OK;
    if (status == SHORE_OK)
        status = await_put(intake);
    if (status != SHORE_OK)
        return status;
    if (!intake->pool)
        return put_box(load, 0);
    intake->under_way = load;
    pool_start(intake->pool, &load->work, put_box, load);
    return SHORE_OK;
}

static shore_status get_field(const struct pump *pump, size_t index, const shore_box *box, void *records,
                              struct elements *elements)
{
    const struct field *field = &pump->record->fields[index];
    struct strided target = field_elements(pump->record, field, box, records);
    shore_box cells = field_box(field, box);
    bool in_place = field->encoding == ENCODING_NATIVE && strided_is_packed(&target);
    size_t limit = box_text_limit(box) / pump->record->count;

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

static shore_status visit_boxes(const struct pump *pump, shore_status (*visit)(void *, const shore_box *),
                                void *context)
{
    const shore_dataset *dataset = pump->dataset;

    return boxes_visit(&(struct boxes){dataset->name, box_of_dataset(dataset), dataset->tile, pump->record->size,
                                       pump->record->cost, visit, context});
}

bool pump_is_single(const struct pump *pump)
{
    shore_box whole = box_of_dataset(pump->dataset);

    return box_records(&whole) <=
           boxes_limit(&(struct boxes){NULL, whole, pump->dataset->tile, .record_cost = pump->record->cost});
}

/* Strings and bytes may lie in the reader's memory, which its next call frees. */
static bool can_overlap(const struct pump *pump)
{
    bool can = !pump_is_single(pump);

    for (size_t i = 0; i < pump->record->count; i++)
        can &= !is_variable(pump->record->fields[i].datatype);
    return can;
}

shore_status pump_in(struct pump *pump)
{
    shore_box whole = box_of_dataset(pump->dataset);
    struct intake intake = {can_overlap(pump) ? pool_new(2) : NULL, {{pump}, {pump}}};
    struct failure failure = {0};

    pump->not_text = NULL;

    /* Rows of empty cells are rows all the same. */
    failure_keep(&failure, box_records(&whole) == 0 ? box_in(&intake, &whole) : visit_boxes(pump, box_in, &intake));
    failure_keep(&failure, await_put(&intake));
    pool_destroy(intake.pool);
    free(intake.loads[0].records);
    free(intake.loads[1].records);
    return failure_raise(&failure);
}

shore_status pump_out(struct pump *pump)
{
    return visit_boxes(pump, box_out, pump);
}
