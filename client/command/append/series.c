/* Joins the parts of one column. Rows that keep their form are shared with their part, and others are written anew. */
#include "series.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "library.h"
#include "output.h"
#include "transfer/boxes.h"
#include "transfer/origin.h"
#include "transfer/packing.h"

/* A part, or the whole. */
struct piece {
    char *doid;
    json_t *description;
    struct window window;
};

#define AUTO_PIECE __attribute__((cleanup(piece_clear))) struct piece

struct plan {
    const struct series *series;
    struct piece first;
    int axis;
    uint64_t length;
    bool is_mixed;           /* the parts are packed differently */
    shore_datatype datatype; /* that holds the values of all, or 0 */
};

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

static void piece_clear(struct piece *piece)
{
    free(piece->doid);
    json_decref(piece->description);
    json_decref(piece->window.options);
}

static shore_status piece_open(struct piece *piece, const struct series *series, size_t part, bool with_digest)
{
    piece->doid = parts_doid(series->parts, part, series->object);
    piece->window = (struct window){series->store, piece->doid, series->column, json_pack("{sb}", "draft", true)};
    if (!piece->doid)
        return fail_memory();

    shore_status status =
        library_query(series->store, piece->doid, series->column, &piece->description,
                      json_pack("{sb sb ss}", "draft", true, "digest", with_digest, "omit", "storage"));
    window_cover(&piece->window, piece->description);
    return status;
}

int series_axis(json_t *description, const char *dimension)
{
    json_t *origin = json_object_get(json_object_get(description, "attributes"), ORIGIN_ATTRIBUTE);
    size_t axis;
    json_t *name;

    if (!dimension)
        return strcmp(shore_type_text(origin, "space"), "scalar") == 0 ? -1 : 0;
    json_array_foreach(json_object_get(description, "dimensions"), axis, name) {
        if (json_is_string(name) && strcmp(json_string_value(name), dimension) == 0)
            return (int)axis;
    }
    return -1;
}

static bool differ_in(json_t *one, json_t *other, const char *key)
{
    return json_object_get(one, key) != json_object_get(other, key) &&
           !json_equal(json_object_get(one, key), json_object_get(other, key));
}

void series_note_differences(json_t *differing, json_t *first, json_t *other)
{
    json_t *attributes = json_object_get(other, "attributes");

    for (void *next = json_object_iter(attributes); next; next = json_object_iter_next(attributes, next)) {
        const char *name = json_object_iter_key(next);
        if (strcmp(name, ORIGIN_ATTRIBUTE) != 0 && differ_in(json_object_get(first, "attributes"), attributes, name))
            json_object_set(differing, name, json_true());
    }
}

/* What keeps a part from being joined with the first, or NULL. */
static const char *find_obstacle(const struct plan *plan, const struct piece *part)
{
    json_t *first = plan->first.description;
    json_t *attributes[] = {json_object_get(first, "attributes"), json_object_get(part->description, "attributes")};
    shore_box box = part->window.box;

    if (plan->axis >= 0)
        box.count[plan->axis] = plan->first.window.box.count[plan->axis];
    if (differ_in(first, part->description, "dimensions"))
        return "other dimensions";
    if (box.rank != plan->first.window.box.rank ||
        memcmp(box.count, plan->first.window.box.count, sizeof box.count) != 0)
        return "another shape";
    if (differ_in(attributes[0], attributes[1], "units"))
        return "other units";
    if (differ_in(attributes[0], attributes[1], "calendar"))
        return "another calendar";
    if (plan->axis < 0 && (plan->is_mixed || differ_in(first, part->description, "digest")))
        return "other values, though it lacks the dimension,";
    return plan->is_mixed && !plan->datatype ? "another datatype or fill value" : NULL;
}

static shore_status survey(struct plan *plan, size_t number)
{
    const struct series *series = plan->series;
    AUTO_PIECE part = {0};

    shore_status status = piece_open(&part, series, number, plan->axis < 0);
    if (status != SHORE_OK)
        return status;

    shore_datatype datatype = packing_float(part.description);
    plan->datatype = plan->datatype && datatype != SHORE_FLOAT32 ? datatype : plan->datatype;
    plan->is_mixed |= !packing_is_same(plan->first.description, part.description);
    plan->length += part.window.box.count[MAX(plan->axis, 0)];

    const char *obstacle = find_obstacle(plan, &part);
    if (obstacle)
        return fail(SHORE_MISMATCH, "%s/%s has %s in %s than in %s", series->object, series->column, obstacle,
                    parts_name(series->parts, number), parts_name(series->parts, series->parts->first));

    /* Unpacking does justice to the attributes that it removes. */
    json_auto_t *rest =
        plan->is_mixed ? packing_unpacked(part.description, plan->datatype) : json_incref(part.description);
    if (plan->is_mixed)
        json_object_del(json_object_get(rest, "attributes"), "_FillValue");
    series_note_differences(series->differing, plan->first.description, rest);
    return SHORE_OK;
}

static shore_status share(const struct piece *part, const char *whole, uint64_t to_row, bool with_attributes)
{
    const shore_ref from = {part->doid, part->window.column, 0,
                            with_attributes ? SHORE_ALL_ROWS : part->window.box.count[0]};

    return library_transfer(shore_copy, part->window.store, &from, &(shore_ref){whole, from.column, to_row},
                            json_pack("{sb sb}", "draft", true, "to_draft", true));
}

static shore_status rewrite_box(void *context, const shore_box *box)
{
    struct rewriting *rewriting = context;
    AUTO_ELEMENTS stored = {0};
    AUTO_ELEMENTS values = {rewriting->target.datatype};

    shore_status status =
        window_get(&rewriting->part->window, box, NULL, box_records(box) > 1 ? BOX_BYTES : 0, &stored);
    if (status == SHORE_OK && rewriting->unpacks)
        status = packing_unpack(rewriting->part->description, &stored, &values);
    return status == SHORE_OK ? window_put(&rewriting->target, box, rewriting->unpacks ? &values : &stored) : status;
}

static shore_status visit_piece(const struct piece *piece, shore_status (*visit)(void *, const shore_box *),
                                void *context)
{
    size_t size = shore_datatype_size(piece->window.datatype);

    return boxes_visit(
        &(struct boxes){piece->window.column, piece->window.box, NULL, size, size + sizeof(double), visit, context});
}

/* Moves *offset past the part. */
static shore_status add_part(const struct plan *plan, size_t number, const struct piece *whole, uint64_t *offset)
{
    AUTO_PIECE part = {0};

    shore_status status = piece_open(&part, plan->series, number, false);
    if (status != SHORE_OK)
        return status;

    struct rewriting rewriting = {&part, whole->window, !packing_is_same(whole->description, part.description)};
    rewriting.target.box = part.window.box;
    rewriting.target.box.start[plan->axis] = *offset;
    rewriting.target.sliced = plan->axis > 0;
    *offset += part.window.box.count[plan->axis];
    if (plan->axis == 0 && !rewriting.unpacks)
        return share(&part, whole->doid, rewriting.target.box.start[0], false);
    return visit_piece(&part, rewrite_box, &rewriting);
}

static shore_status create_column(const struct piece *whole)
{
    json_auto_t *options =
        json_pack("{sb sO* sO* sO*}", "draft", true, "attributes", json_object_get(whole->description, "attributes"),
                  "attribute_types", json_object_get(whole->description, "attribute_types"), "dimensions",
                  json_object_get(whole->description, "dimensions"));
    struct window window = whole->window;

    window.options = options;
    return options ? window_create(&window) : fail_memory();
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

static shore_status build(const struct plan *plan, struct piece *whole)
{
    const struct series *series = plan->series;
    bool extends_first = plan->axis == 0 && packing_is_same(whole->description, plan->first.description);
    uint64_t offset = extends_first ? plan->first.window.box.count[0] : 0;

    window_cover(&whole->window, whole->description);
    whole->window.box.count[plan->axis] = plan->length;
    shore_status status = extends_first ? share(&plan->first, whole->doid, 0, true) : create_column(whole);
    for (size_t part = series->parts->first + extends_first; status == SHORE_OK && part <= series->parts->last; part++)
        status = add_part(plan, part, whole, &offset);

    bool is_coordinate = series->dimension && strcmp(series->dimension, series->column) == 0 &&
                         whole->window.box.rank == 1 && !is_variable(whole->window.datatype);
    if (status == SHORE_OK && is_coordinate)
        status = visit_piece(whole, check_order, &(struct ordering){whole, NAN, NAN});
    return status;
}

static shore_status follow(struct plan *plan)
{
    const struct series *series = plan->series;
    shore_status status = SHORE_OK;

    plan->axis = series_axis(plan->first.description, series->dimension);
    if (plan->axis < 0) {
        piece_clear(&plan->first);
        plan->first = (struct piece){0};
        status = piece_open(&plan->first, series, series->parts->first, true);
    }
    for (size_t part = series->parts->first; status == SHORE_OK && part <= series->parts->last; part++)
        status = survey(plan, part);
    if (status != SHORE_OK)
        return status;

    AUTO_PIECE whole = {parts_whole(series->parts, series->object), .window = plan->first.window};
    whole.description = plan->is_mixed ? packing_unpacked(plan->first.description, plan->datatype)
                                       : json_incref(plan->first.description);
    whole.window.doid = whole.doid;
    json_incref(whole.window.options);
    if (!whole.doid || !whole.description)
        return fail_memory();
    if (plan->is_mixed)
        output_warning("unpacked %s/%s to %s, since its packing or datatype differs between the files", series->object,
                       series->column, shore_datatype_name(plan->datatype));
    return plan->axis < 0 ? share(&plan->first, whole.doid, 0, true) : build(plan, &whole);
}

shore_status series_join(const struct series *series)
{
    struct plan plan = {series, .datatype = SHORE_FLOAT32};

    shore_status status = piece_open(&plan.first, series, series->parts->first, false);
    if (status == SHORE_OK)
        status = follow(&plan);
    piece_clear(&plan.first);
    return status;
}
