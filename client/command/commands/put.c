/* `shore put`: writes rows of a column from a file or the command line, and sets attributes. */
#include <shore/builtin/json.h>

#include "array/boxes.h"
#include "array/selection.h"
#include "array/values.h"
#include "chosen_store.h"
#include "flags.h"
#include "output.h"
#include "records/pump.h"
#include "transfer/source.h"

struct put {
    shore_importer table; /* first, so that the plugin's pointer leads here */
    struct invocation *invocation;
    struct window window;
};

static json_t *metadata_options(const struct invocation *invocation)
{
    json_auto_t *options = json_pack("{sO* sO*}", "attributes", flag_value(invocation, "attribute"),
                                     "remove_attributes", flag_value(invocation, "remove_attribute"));

    if (json_object_update_new(options, PICK_FLAGS(invocation, "dimensions", "partition", "on_put", "on_get")) != 0)
        return NULL;
    return json_incref(options);
}

static shore_status put_metadata(const struct invocation *invocation)
{
    const shore_ref at = {operand(invocation, 0), operand(invocation, 1)};

    return library_put(invocation->store, &at, NULL, NULL, metadata_options(invocation));
}

static shore_status place_in_slice(struct window *window, const struct invocation *invocation, const shore_box *given)
{
    json_t *cell_shape = flag_value(invocation, "cell_shape");
    json_auto_t *column = cell_shape ? json_pack("{sO}", "shape", cell_shape) : NULL;

    shore_status status = SHORE_OK;
    if (!cell_shape)
        status = library_query(window->store, window->doid, window->column, &column, json_object());
    if (status != SHORE_OK)
        return fail(status, "%s%s", error_message(), status == SHORE_NOT_FOUND ? "; --cell-shape creates it" : "");

    window_cover(window, column);
    status = selection_slice(window, flag_text(invocation, "slice"));
    window->box.count[0] = given->count[0];
    if (status != SHORE_OK || (window->box.rank == given->rank &&
                               memcmp(window->box.count, given->count, given->rank * sizeof *given->count) == 0))
        return status;

    json_auto_t *shapes = json_pack("{so so}", "cells", shore_shape_to_json(given->count + 1, given->rank - 1), "slice",
                                    shore_shape_to_json(window->box.count + 1, window->box.rank - 1));
    SHORE_AUTO_FREE char *text = shore_json_text(shapes, JSON_EMBED);
    return fail(SHORE_MISMATCH, "the shapes differ: %s", text ? text : "");
}

/* Lays the window where cells of this datatype and shape go. */
static shore_status place(struct put *put, shore_datatype datatype, const shore_box *given)
{
    struct window *window = &put->window;
    shore_status status = SHORE_OK;

    window->box = *given;
    if (flag_value(put->invocation, "slice"))
        status = place_in_slice(window, put->invocation, given);
    window->datatype = datatype;
    window->box.start[0] = flag_count(put->invocation, "row", SHORE_APPEND);
    return status;
}

/* A put heeds its column's steps, and the attributes that name missing values, so the draft needs them too. */
static shore_status model_draft(struct window draft)
{
    json_auto_t *column = NULL;

    shore_status status =
        library_query(draft.store, draft.doid, draft.column, &column, json_pack("{ss}", "omit", "storage"));
    if (status != SHORE_OK)
        return status == SHORE_NOT_FOUND ? SHORE_OK : status;

    window_cover(&draft, column);
    return window_create_like(&draft, column);
}

/* The boxes gather in a draft, and one copy, which moves no cells, makes them a single atomic put. */
static shore_status put_through_draft(struct put *put, const struct pump *pump)
{
    struct window *window = &put->window;
    json_auto_t *options = shore_json_copy(window->options);
    struct window draft = {window->store, window->doid, window->column, options, .box = window_whole(window)};

    if (json_object_set(options, "draft", json_true()) != 0 ||
        json_object_set_new(options, "cell_shape", shore_shape_to_json(draft.box.count + 1, draft.box.rank - 1)) != 0)
        return fail_memory();

    struct pump drafting = *pump;
    drafting.windows = &draft;
    shore_status status = model_draft(draft);
    if (status == SHORE_OK)
        status = pump_in(&drafting);
    if (status != SHORE_OK)
        return status;

    shore_ref from = {window->doid, window->column, 0, window->box.count[0]};
    shore_ref to = {window->doid, window->column, window->box.start[0], from.rows};
    status = library_transfer(shore_copy, window->store, &from, &to, json_pack("{sb}", "draft", true));
    if (status != SHORE_OK)
        return status;

    json_auto_t *reply = library_reply();
    if (!reply)
        return fail_memory();
    window->box.start[0] = (uint64_t)json_integer_value(json_object_get(reply, "row"));

    json_auto_t *metadata = metadata_options(put->invocation);
    return !metadata || json_object_size(metadata) > 0 ? put_metadata(put->invocation) : SHORE_OK;
}

static bool is_partitioned(const struct window *window)
{
    json_auto_t *object = NULL;

    return json_object_get(window->options, "partition") ||
           (library_query(window->store, window->doid, NULL, &object, json_pack("{ss}", "omit", "columns")) ==
                SHORE_OK &&
            json_object_get(object, "partition"));
}

/* A partitioned object has no drafts. All rows are taken first, so that no other append comes between the boxes. */
static shore_status put_into_fragments(struct window *window, struct pump *pump)
{
    json_auto_t *options = json_pack("{sI}", "extend", (json_int_t)window->box.count[0]);
    struct window taker = *window;

    if (json_object_update(options, window->options) != 0)
        return fail_memory();
    taker.options = options;
    shore_status status = window_create(&taker);
    window->box.start[0] = taker.box.start[0];
    return status == SHORE_OK ? pump_in(pump) : status;
}

static shore_status put_dataset(shore_importer *importer, const char *object, const shore_dataset *dataset,
                                shore_box_function *read, void *context)
{
    struct put *put = (struct put *)importer;
    AUTO_RECORD record = {0};

    (void)object;
    shore_status status = record_init(&record, dataset, "", "");
    if (status != SHORE_OK)
        return status;
    if (record.count != 1 || json_object_get(dataset->type, "members"))
        return fail(SHORE_UNSUPPORTED, "it does not make one column; use `shore import`");

    shore_box whole = box_of_dataset(dataset);
    struct pump pump = {dataset, &record, &put->window, read, context};
    status = place(put, record.fields->datatype, &whole);
    if (status != SHORE_OK)
        return status;

    if (pump_is_single(&pump) || put->window.sliced) {
        if (!pump_is_single(&pump) && put->window.box.start[0] == SHORE_APPEND)
            return fail(SHORE_INVALID, "slices of more than %d MiB cannot be appended; give --row", BOX_BYTES >> 20);
        return pump_in(&pump);
    }
    return is_partitioned(&put->window) ? put_into_fragments(&put->window, &pump) : put_through_draft(put, &pump);
}

static shore_status put_file(struct put *put, struct invocation *invocation)
{
    AUTO_SOURCE source;

    shore_status status = source_open(&source, operand(invocation, 2) ? operand(invocation, 2) : "-", NULL);
    if (status == SHORE_OK && !source.format->descriptor.streams)
        status = fail(SHORE_UNSUPPORTED, "a file of the format %s may hold many arrays; use `shore import`",
                      source.format->name);
    if (status == SHORE_OK)
        status = chosen_store_open(invocation, STORE_CREATED);

    put->window.store = invocation->store;
    put->table = (shore_importer){sizeof put->table, source.file, output_warning, .put_dataset = put_dataset};
    if (status == SHORE_OK)
        status = source.format->descriptor.import_file(source.format->instance, &put->table);
    return status == SHORE_OK ? SHORE_OK : fail(status, "%s: %s", source.name, error_message());
}

/* That of --datatype, else the column's, else one that fits the values. */
static shore_status choose_datatype(const struct put *put, json_t *values, shore_datatype *datatype)
{
    const char *name = flag_text(put->invocation, "datatype");
    json_auto_t *column = NULL;

    if (!name &&
        library_query(put->window.store, put->window.doid, put->window.column, &column, json_object()) == SHORE_OK)
        name = json_string_value(json_object_get(column, "datatype"));
    *datatype = name ? shore_datatype_named(name) : value_datatype(values);
    if (*datatype)
        return SHORE_OK;
    return name ? misused(put->invocation, "--datatype: \"%s\" is not a datatype, such as float32", name)
                : fail(SHORE_INVALID, "--values: no datatype fits them all; give --datatype");
}

static shore_status put_values(struct put *put, struct invocation *invocation)
{
    json_t *values = flag_value(invocation, "values");
    AUTO_ELEMENTS elements = {0};
    shore_datatype datatype = 0;

    shore_status status = chosen_store_open(invocation, STORE_CREATED);
    put->window.store = invocation->store;
    if (status == SHORE_OK)
        status = choose_datatype(put, values, &datatype);
    if (status != SHORE_OK)
        return status;

    shore_box shape = value_shape(values, datatype);
    if (shape.rank == 0)
        return misused(invocation, "--values takes a JSON list of rows");
    status = value_parse(values, datatype, &shape, &elements);
    if (status != SHORE_OK)
        return fail(status, "--values: %s", error_message());

    status = place(put, datatype, &shape);
    return status == SHORE_OK ? window_put(&put->window, &shape, &elements) : status;
}

static shore_status put_rows(struct invocation *invocation)
{
    json_auto_t *options = metadata_options(invocation);
    struct put put = {.invocation = invocation,
                      .window = {NULL, operand(invocation, 0), operand(invocation, 1), options}};

    if (json_object_update_new(options, PICK_FLAGS(invocation, "cell_shape", "process", "verbatim")) != 0)
        return fail_memory();

    shore_status status = flag_value(invocation, "values") ? put_values(&put, invocation) : put_file(&put, invocation);
    return status == SHORE_OK ? output_report(invocation, window_report(&put.window)) : status;
}

/* What the flags and operands contradict each other in, or NULL. */
static const char *conflict(const struct invocation *invocation, bool has_rows)
{
    json_auto_t *placement = PICK_FLAGS(invocation, "row", "slice", "process", "verbatim");

    if (has_rows && !operand(invocation, 1))
        return "put needs a COLUMN for rows, or --attribute";
    if (!has_rows && json_object_size(placement) > 0)
        return "--row, --slice, --process and --verbatim need a FILE, - or --values";
    if (flag_value(invocation, "values") && operand(invocation, 2))
        return "put takes a FILE or --values, not both";
    if (flag_value(invocation, "datatype") && !flag_value(invocation, "values"))
        return "--datatype needs --values; a file's cells are never converted";
    return flag_value(invocation, "cell_shape") && !flag_value(invocation, "slice") ? "--cell-shape needs --slice"
                                                                                    : NULL;
}

static shore_status run(struct invocation *invocation)
{
    json_auto_t *metadata = metadata_options(invocation);
    bool has_rows = operand(invocation, 2) || flag_value(invocation, "values") || json_object_size(metadata) == 0;

    const char *problem = conflict(invocation, has_rows);
    if (problem)
        return misused(invocation, "%s", problem);
    if (has_rows)
        return put_rows(invocation);

    shore_status status = chosen_store_open(invocation, operand(invocation, 1) ? STORE_EXISTING : STORE_CREATED);
    if (status == SHORE_OK)
        status = put_metadata(invocation);
    if (status != SHORE_OK)
        return status;
    return output_report(invocation,
                         json_pack("{ss ss?}", "doid", operand(invocation, 0), "column", operand(invocation, 1)));
}

const struct command put_command = {
    .name = "put",
    .operands = "DOID [COLUMN [FILE]]",
    .fewest_operands = 1,
    .most_operands = 3,
    .summary = "write rows of a column, or attributes",
    .description = "Appends the array in a .npy FILE, or on standard input, to a column; its first axis is rows.\n"
                   "Creates whatever is missing. With attributes, dimensions, steps to record or a partition, and no\n"
                   "FILE or --values, it only sets those; the FILE - then stands for standard input.",
    .flags =
        (const struct flag[]){
            {"row", "N", "write from this row on, and do not append", parse_count},
            {FLAG_SLICE},
            {"cell-shape", "N,N...", "with --slice: the whole cell, if the column is new", parse_counts},
            {"values", "JSON", "the rows, as a list: [[1, 2], [3, 4]]", parse_value},
            {"datatype", "NAME", "of --values (default: the column's, or one that fits)"},
            {"attribute", "KEY=VALUE", "set an attribute to JSON or text; may be repeated", parse_assignment},
            {"remove-attribute", "KEY", "may be repeated", parse_name},
            {"dimensions", "NAME,...", "name each axis of the column, rows first", parse_names},
            {"partition", "JSON", "spread a new object over the daemons: {\"rows\": 1000}", parse_object},
            {FLAG_PROCESS, parse_steps},
            {FLAG_ON_PUT, parse_steps},
            {FLAG_ON_GET, parse_steps},
            {"verbatim", NULL, "store the values exactly, whatever the steps"},
            {FLAG_BACKEND},
            {FLAG_ACK},
            {0}},
    .run = run,
};
