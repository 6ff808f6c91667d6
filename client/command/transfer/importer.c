/* Runs a format plugin's import into a draft object. */
#include "importer.h"

#include <shore/builtin/json.h>

#include "array/boxes.h"
#include "client/library.h"
#include "directories.h"
#include "join.h"
#include "output.h"
#include "records/attributes.h"
#include "records/origin.h"
#include "records/pump.h"

struct import {
    shore_importer table; /* first, so that the plugin's pointer leads here */
    struct sink *sink;
    const char *doid;
    json_t *draft;   /* the options of every call */
    json_t *filling; /* those of every put to a column */
    json_t *names;   /* for each doid an object, with its columns as keys */
    size_t columns;
};

static shore_status put_object(shore_importer *importer, const char *object, json_t *metadata)
{
    const struct import *import = (struct import *)importer;
    SHORE_AUTO_FREE char *doid = join(import->doid, "", object);
    json_auto_t *options = shore_json_copy(import->draft);

    if (!doid || (metadata && json_object_update_new(options, origin_stow_details(metadata)) != 0))
        return fail_memory();
    return sink_put(import->sink, &(shore_ref){doid}, NULL, json_incref(options));
}

/* A member `b` of `a` and a dataset `a.b` ask for the same column. */
static shore_status choose_free_name(const struct import *import, const char *doid, struct field *field)
{
    if (!json_object_get(import->names, doid))
        json_object_set_new_nocheck(import->names, doid, json_object());
    json_t *taken = json_object_get(import->names, doid);

    while (json_object_get(taken, field->name)) {
        char *other = join(field->name, "", "_");
        if (!other)
            return fail_memory();
        output_warning("%s has two columns named %s; the second becomes %s", doid, field->name, other);
        free(field->name);
        field->name = other;
        field->padding++;
    }
    return json_object_set_nocheck(taken, field->name, json_true()) == 0 ? SHORE_OK : fail_memory();
}

/* A member of a compound has the attributes of the whole, unless it has its own. */
static json_t *column_options(const struct import *import, const shore_dataset *dataset, const struct field *field)
{
    json_t *own = json_object_get(field->type, "metadata");
    json_t *metadata = own ? own : dataset->metadata;
    json_auto_t *options = metadata ? json_deep_copy(metadata) : json_object();
    json_auto_t *origin = origin_describe(dataset, field);
    json_t *dimensions = json_object_get(options, "dimensions");

    int failed = !origin || json_object_update(options, import->filling) != 0;
    for (uint32_t axis = 0; dimensions && !own && axis < field->rank; axis++)
        failed |= json_array_append(dimensions, json_null());
    if (json_object_size(origin) > 0) {
        json_auto_t *addition = json_pack("{s{sO}}", "attributes", ORIGIN_ATTRIBUTE, origin);
        failed |= json_object_update_recursive(options, addition);
    }
    return failed ? NULL : json_incref(options);
}

static shore_status create_column(const struct import *import, const shore_dataset *dataset, const struct field *field,
                                  struct window *window)
{
    shore_box whole = box_of_dataset(dataset);
    json_auto_t *options = column_options(import, dataset, field);

    window->column = field->name;
    window->datatype = field->datatype;
    window->box = field_box(field, &whole);
    window->options = options;

    shore_status status = options ? window_create(window) : fail_memory();
    window->options = import->filling;
    return status;
}

/* Whether strings are UTF-8 shows only as they are read, so this starts over for each field in which they are not. */
static shore_status fill_columns(const struct import *import, struct pump *pump)
{
    shore_status status;

    while ((status = pump_in(pump)) != SHORE_OK && pump->not_text) {
        struct window *window = &pump->windows[pump->not_text - pump->record->fields];
        output_warning("%s/%s holds bytes, since its strings are not UTF-8", window->doid, window->column);
        pump->not_text->datatype = SHORE_BYTES;

        status = sink_delete(import->sink, window->doid, window->column, json_incref(import->draft));
        if (status == SHORE_OK)
            status = create_column(import, pump->dataset, pump->not_text, window);
        if (status != SHORE_OK)
            break;
    }
    return status;
}

static shore_status put_dataset(shore_importer *importer, const char *object, const shore_dataset *dataset,
                                shore_box_function *read, void *context)
{
    struct import *import = (struct import *)importer;
    SHORE_AUTO_FREE char *doid = join(import->doid, "", object);
    SHORE_AUTO_FREE char *place = join(*object ? " in " : "", "", object);
    AUTO_RECORD record = {0};

    shore_status status = doid && place ? record_init(&record, dataset, "", place) : fail_memory();
    if (status != SHORE_OK || record.count == 0)
        return status;

    SHORE_AUTO_FREE struct window *windows = calloc(record.count, sizeof *windows);
    if (!windows)
        return fail_memory();
    for (size_t i = 0; status == SHORE_OK && i < record.count; i++) {
        windows[i] = (struct window){.doid = doid, .sink = import->sink};
        status = choose_free_name(import, doid, &record.fields[i]);
        if (status == SHORE_OK)
            status = create_column(import, dataset, &record.fields[i], &windows[i]);
    }

    import->columns += record.count;
    return status == SHORE_OK ? fill_columns(import, &(struct pump){dataset, &record, windows, read, context}) : status;
}

shore_status importer_run(const struct source *source, struct sink *sink, const char *doid, json_t *steps,
                          size_t *columns)
{
    if (source->format->descriptor.import_directory)
        return directories_import(source, sink->writeback.store, doid, columns);

    json_auto_t *draft = json_pack("{sb}", "draft", true);
    json_auto_t *filling = shore_json_copy(draft);
    json_auto_t *names = json_object();
    struct import import = {
        .table = {sizeof import.table, source->file, output_warning, put_object, put_dataset, attribute_add},
        .sink = sink,
        .doid = doid,
        .draft = draft,
        .filling = filling,
        .names = names,
    };

    if (steps && json_object_update(filling, steps) != 0)
        return fail_memory();

    shore_status status = put_object(&import.table, "", NULL);
    if (status == SHORE_OK)
        status = source->format->descriptor.import_file(source->format->instance, &import.table);
    *columns = import.columns;
    return status == SHORE_OK ? sink_finish(sink) : status;
}

json_t *importer_source(const char *file)
{
    SHORE_AUTO_FREE char *path = realpath(file, NULL);

    return json_pack("{so}", "file", error_to_json(path ? path : file));
}

static shore_status move_draft(shore_t *store, const char *draft, const char *doid, json_t *options, const char *ack)
{
    if (json_object_update_new(options, json_pack("{sb ss}", "draft", true, "ack", ack)) != 0)
        return fail_memory();
    return library_transfer(shore_move, store, &(shore_ref){draft}, &(shore_ref){doid}, json_incref(options));
}

/* Unless its cells reach the disk first, a power loss could leave the object with some of them missing. Those on a
 * volatile backend never do. */
shore_status importer_publish(shore_t *store, const char *draft, const char *doid, json_t *options)
{
    json_auto_t *owned = options;

    shore_status status = writeback_flush(store);
    if (status == SHORE_OK)
        status = move_draft(store, draft, doid, owned, "durable");
    return status == SHORE_UNSUPPORTED ? move_draft(store, draft, doid, owned, "committed") : status;
}
