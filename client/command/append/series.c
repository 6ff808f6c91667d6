/* Joins the parts of one column. Rows that keep their form are shared with their part, and others are written anew. */
#include "series.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include <shore/builtin/json.h>

#include "array/boxes.h"
#include "client/library.h"
#include "output.h"
#include "records/origin.h"
#include "records/packing.h"
#include "survey.h"

struct rewriting {
    const struct piece *part;
    struct window target;
    bool unpacks;
};

struct ordering {
    const struct piece *whole;
    double last;
    double direction;
};

static shore_status share(const struct piece *part, const char *whole, uint64_t to_row, bool with_attributes)
{
    const shore_ref from = {part->doid, part->window.column, 0,
                            with_attributes ? SHORE_ALL_ROWS : part->window.box.count[0]};

    return library_transfer(shore_copy, part->window.store, &from, &(shore_ref){whole, from.column, to_row},
                            json_pack("{sb sb}", "draft", true, "to_draft", true));
}

static shore_status require_exactness(const struct piece *part, const struct elements *stored,
                                      const struct elements *values)
{
    bool is_wide = stored->datatype == SHORE_INT64 || stored->datatype == SHORE_UINT64;

    for (uint64_t i = 0; is_wide && i < stored->count; i++) {
        if (fabs(element_number(stored, i)) >= 0x1p53 && !isnan(element_number(values, i)))
            return fail(SHORE_MISMATCH,
                        "%s differs in its type or units between the files, and has integers that no float holds",
                        part->window.column);
    }
    return SHORE_OK;
}

static shore_status rewrite_box(void *context, const shore_box *box)
{
    struct rewriting *rewriting = context;
    AUTO_ELEMENTS stored = {0};
    AUTO_ELEMENTS values = {rewriting->target.datatype};

    shore_status status = window_get(&rewriting->part->window, box, NULL, box_text_limit(box), &stored);
    if (status == SHORE_OK && rewriting->unpacks)
        status = packing_unpack(rewriting->part->description, &stored, &values);
    if (status == SHORE_OK && rewriting->unpacks)
        status = require_exactness(rewriting->part, &stored, &values);
    return status == SHORE_OK ? window_put(&rewriting->target, box, rewriting->unpacks ? &values : &stored) : status;
}

/* A file's cells go through the steps of the command and of the column. What the object held has been through them. */
static bool is_processed(const struct series *series, size_t part)
{
    return part > 0 && (json_object_size(series->steps) > 0 || json_object_get(series->first, "on_put"));
}

/* Moves *offset past the part. */
static shore_status add_part(const struct survey *survey, size_t number, const struct piece *whole, uint64_t *offset)
{
    AUTO_PIECE part = {0};

    shore_status status = piece_open(&part, survey->series, number, false);
    if (status != SHORE_OK)
        return status;

    struct rewriting rewriting = {&part, whole->window, !packing_is_same(whole->description, part.description)};
    rewriting.target.box = part.window.box;
    rewriting.target.box.start[survey->axis] = *offset;
    rewriting.target.sliced = survey->axis > 0;
    *offset += part.window.box.count[survey->axis];
    if (survey->axis == 0 && !rewriting.unpacks && !is_processed(survey->series, number))
        return share(&part, whole->doid, rewriting.target.box.start[0], false);

    json_auto_t *options = json_pack("{sb sb}", "draft", true, "verbatim", number == 0);
    if (json_object_update(options, survey->series->steps) != 0)
        return fail_memory();
    rewriting.target.options = options;
    return window_visit(&part.window, rewrite_box, &rewriting);
}

static shore_status check_order(void *context, const shore_box *box)
{
    struct ordering *ordering = context;
    const struct window *window = &ordering->whole->window;
    AUTO_ELEMENTS values = {0};

    shore_status status = window_get(window, box, NULL, 0, &values);
    for (uint64_t i = 0; status == SHORE_OK && ordering->direction != 0 && i < values.count; i++) {
        double value = element_number(&values, i);
        double step = value - ordering->last;
        bool is_out_of_order = step == 0 || step * ordering->direction < 0;
        if (is_out_of_order)
            output_warning("%s repeats or turns back at index %" PRIu64 "; the files are joined in the order given",
                           window->column, box->start[0] + i);
        ordering->direction = is_out_of_order ? 0 : step;
        ordering->last = value;
    }
    return status;
}

static shore_status build(const struct survey *survey, struct piece *whole)
{
    const struct series *series = survey->series;
    bool extends_first = survey->axis == 0 && packing_is_same(whole->description, survey->first.description) &&
                         !is_processed(series, series->parts->first);
    uint64_t offset = extends_first ? survey->first.window.box.count[0] : 0;

    window_cover(&whole->window, whole->description);
    whole->window.box.count[survey->axis] = survey->length;
    shore_status status = extends_first ? share(&survey->first, whole->doid, 0, true)
                                        : window_create_like(&whole->window, whole->description);
    for (size_t part = series->parts->first + extends_first; status == SHORE_OK && part <= series->parts->last; part++)
        status = add_part(survey, part, whole, &offset);

    bool is_coordinate = series->dimension && strcmp(series->dimension, series->column) == 0 &&
                         whole->window.box.rank == 1 && !is_variable(whole->window.datatype);
    if (status == SHORE_OK && is_coordinate)
        status = window_visit(&whole->window, check_order, &(struct ordering){whole, NAN, NAN});
    return status;
}

/* The first part's range would have readers mask the values of others, and its width cut their strings. */
static shore_status amend(const struct survey *survey, const struct piece *whole)
{
    json_auto_t *origin = shore_json_copy(origin_in(whole->description));
    json_t *width = json_object_get(origin, "width");
    bool is_wider = width && survey->width > json_integer_value(width);
    json_auto_t *stale = json_array();

    for (const char *const *key = packing_range_keys; survey->ranges_differ && *key; key++) {
        if (!json_object_get(piece_attributes(whole), *key))
            continue;
        output_warning("dropped %s of %s/%s, since it differs between the files", *key, survey->series->object,
                       survey->series->column);
        json_array_append_new(stale, json_string(*key));
    }
    if (!is_wider && json_array_size(stale) == 0)
        return SHORE_OK;

    if (is_wider)
        json_object_set_new(origin, "width", json_integer(survey->width));
    return library_put(
        whole->window.store, &(shore_ref){whole->doid, whole->window.column}, NULL, NULL,
        json_pack("{sb sO s{sO*}}", "draft", true, "remove_attributes", stale, "attributes", ORIGIN_ATTRIBUTE, origin));
}

shore_status series_join(const struct series *series)
{
    AUTO_SURVEY survey = {series};

    shore_status status = survey_run(&survey);
    if (status != SHORE_OK)
        return status;

    AUTO_PIECE whole = {parts_whole(series->parts, series->object), .window = survey.first.window};
    whole.description = survey.is_mixed ? packing_unpacked(survey.first.description, survey.datatype)
                                        : json_incref(survey.first.description);
    whole.window.doid = whole.doid;
    json_incref(whole.window.options);
    if (!whole.doid || !whole.description)
        return fail_memory();

    if (survey.is_retimed)
        output_warning("converted %s/%s to %s, as float64", series->object, series->column, series->units);
    else if (survey.is_mixed)
        output_warning("unpacked %s/%s to %s, since its packing or datatype differs between the files", series->object,
                       series->column, shore_datatype_name(survey.datatype));
    status = survey.axis < 0 ? share(&survey.first, whole.doid, 0, true) : build(&survey, &whole);
    return status == SHORE_OK ? amend(&survey, &whole) : status;
}
