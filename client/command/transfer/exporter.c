/* Runs a format plugin's export into a file that appears whole or not at all. */
#include "exporter.h"

#include "client/library.h"
#include "directories.h"
#include "files/paths.h"
#include "files/target.h"
#include "formats.h"
#include "join.h"
#include "output.h"
#include "records/attributes.h"
#include "records/datasets.h"
#include "records/origin.h"
#include "records/pump.h"

struct export_state {
    shore_exporter table; /* first, so that the plugin's pointer leads here */
    const struct window *root;
    bool fixed_width;

    /* The object that the plugin last asked about. */
    char *doid;
    json_t *description;
    struct datasets datasets;
};

static void forget_object(struct export_state *state)
{
    datasets_clear(&state->datasets);
    json_decrefp(&state->description);
    free(state->doid);
    state->doid = NULL;
}

static shore_status visit_object(struct export_state *state, const char *object)
{
    const struct window *root = state->root;

    if (state->description && strcmp(state->doid + strlen(root->doid), object) == 0)
        return SHORE_OK;

    forget_object(state);
    state->doid = join(root->doid, "", object);
    if (!state->doid)
        return fail_memory();
    if (!root->column)
        return library_query(root->store, state->doid, NULL, &state->description, json_incref(root->options));
    state->description = json_pack("{s{s{}}}", "columns", root->column);
    return state->description ? SHORE_OK : fail_memory();
}

static shore_status get_object(shore_exporter *exporter, const char *object, json_t **description)
{
    struct export_state *state = (struct export_state *)exporter;

    shore_status status = visit_object(state, object);
    *description = origin_fetch_details(state->description);
    json_object_del(*description, "columns");
    return status == SHORE_OK && !*description ? fail_memory() : status;
}

static struct window window_of(const void *context, const char *column)
{
    const struct export_state *state = context;
    struct window window = *state->root;

    if (!window.column) {
        window.doid = state->doid;
        window.column = column;
        window_cover(&window, json_object_get(json_object_get(state->description, "columns"), column));
    }
    return window;
}

static shore_status each_dataset(shore_exporter *exporter, const char *object, shore_dataset_function *visit,
                                 void *context)
{
    struct export_state *state = (struct export_state *)exporter;

    shore_status status = visit_object(state, object);
    if (status == SHORE_OK && !state->datasets.all)
        status = datasets_plan(&state->datasets, json_object_get(state->description, "columns"), state->fixed_width,
                               window_of, state);
    for (size_t i = 0; status == SHORE_OK && i < state->datasets.count; i++)
        status = visit(context, &state->datasets.all[i]);
    return status;
}

static shore_status get_dataset(shore_exporter *exporter, const shore_dataset *dataset, shore_box_function *write,
                                void *context)
{
    AUTO_RECORD record = {0};

    shore_status status = record_init(&record, dataset, "", "");
    if (status != SHORE_OK)
        return status;

    SHORE_AUTO_FREE struct window *windows = calloc(record.count + 1, sizeof *windows);
    if (!windows)
        return fail_memory();
    for (size_t i = 0; i < record.count; i++)
        windows[i] = window_of(exporter, shore_type_text(record.fields[i].type, "column"));
    return pump_out(&(struct pump){dataset, &record, windows, write, context});
}

static shore_status run_plugin(const struct format *format, const struct window *window, shore_file file)
{
    struct export_state state = {
        .table = {sizeof state.table, file, output_warning, get_object, each_dataset, get_dataset, attribute_each},
        .root = window,
        .fixed_width = format->descriptor.fixed_width,
    };

    shore_status status = format->descriptor.export_file(format->instance, &state.table);
    forget_object(&state);
    return status;
}

static shore_status export_file(const struct format *format, const struct window *window, const char *path,
                                bool overwrite)
{
    AUTO_TARGET target = {0};

    shore_status status = target_open(&target, path, overwrite, format->descriptor.needs_name);
    if (status == SHORE_OK)
        status = run_plugin(format, window, target.file);
    return status == SHORE_OK ? target_publish(&target) : status;
}

shore_status exporter_run(const struct invocation *invocation, const struct window *window, const char *path)
{
    const char *file = strcmp(path, "-") == 0 ? NULL : path;
    const char *name = file ? file : "standard output";
    bool overwrite = flag_value(invocation, "overwrite");
    SHORE_AUTO_FREE char *trimmed = path_trim_slashes(path);
    const struct format *format = NULL;
    AUTO_FORMATS formats = {0};

    shore_status status = trimmed ? formats_open(&formats) : fail_memory();
    if (status == SHORE_OK)
        status = formats_pick_writer(&formats, flag_text(invocation, "format"), file ? trimmed : NULL, &format);

    output_set_subject(name);
    if (status == SHORE_OK)
        status = format->descriptor.export_directory ? directories_export(format, window, trimmed, overwrite)
                                                     : export_file(format, window, file, overwrite);
    return status == SHORE_OK ? SHORE_OK : fail(status, "export to %s: %s", name, error_message());
}
