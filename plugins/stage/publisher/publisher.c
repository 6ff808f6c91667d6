/* The publisher stage: has a backend show an object to other programs as one file, and keeps what that points at.
 *
 * A snapshot keeps it. That is made before the file, and dropped only after the file is replaced or removed.
 */
#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <xxhash.h>

#include "../../common/names.h"
#include "resolve.h"

enum {
    READABLE_BYTES = 64
};

struct publication {
    shore_task *task;
    shore_name kept;     /* the object in its snapshot */
    const char *backend; /* the first that has a column to show */
    shore_mapped_column *columns;
    size_t count;
    json_t *shown;
    json_t *left_out;
    json_t *incomplete;
};

typedef struct {
    char text[READABLE_BYTES + 20];
} file_name;

static file_name name_file(const char *doid)
{
    file_name name;

    int length = snprintf(name.text, sizeof name.text, "%.*s", READABLE_BYTES, doid);
    for (char *character = name.text; *character; character++) {
        if (!isascii(*character) || !isalnum(*character))
            *character = '_';
    }
    snprintf(name.text + length, sizeof name.text - (size_t)length, "-%016" PRIx64, XXH3_64bits(doid, strlen(doid)));
    return name;
}

static bool publishes(const shore_core *core, const char *backend)
{
    shore_backend_traits traits;

    return core->describe_backend(core, backend, &traits) == SHORE_OK && traits.publishes;
}

static bool has_dot(const char *path)
{
    for (const char *dot = path; (dot = strchr(dot, '.')); dot++) {
        if ((dot == path || dot[-1] == '/') && (dot[1] == '\0' || dot[1] == '/'))
            return true;
    }
    return false;
}

/* Whether a sub-object has the column's name. */
static shore_status has_namesake(shore_task *task, const shore_name *column, bool *found)
{
    json_auto_t *doid = json_sprintf("%s/%s", column->doid, column->column);

    return doid ? name_exists(task, &(shore_name){json_string_value(doid), NULL, column->snapshot}, found)
                : shore_out_of_memory(task);
}

/* Why the column cannot be shown, as a new string, or JSON's null. */
static json_t *find_obstacle(const struct publication *publication, const shore_name *name,
                             const shore_mapped_column *column, bool namesake)
{
    const char *backend = publication->backend;

    if (shore_datatype_size(column->layout.datatype) == 0)
        return json_string("its elements have no fixed size");
    if (strchr(name->column, '/') || has_dot(column->path) || namesake)
        return json_string("its name has a \"/\", is \".\", or is also a sub-object's");

    for (size_t i = 0; i < column->count; i++) {
        const char *holder = column->mappings[i].extent->backend;
        if (!shore_is_plain(column->mappings[i].extent))
            return json_string("its cells are compressed, tiled or indexed");
        if (backend ? strcmp(holder, backend) != 0 : !publishes(publication->task->core, holder))
            return json_sprintf("it has cells on the backend \"%s\"", holder);
        backend = holder;
    }
    return json_null();
}

static shore_status add_column(struct publication *publication, const shore_named_column *named)
{
    shore_task *task = publication->task;
    const char *within = named->name.doid + strlen(publication->kept.doid);
    shore_mapped_column *column = &publication->columns[publication->count];
    bool complete = false;
    bool namesake = false;
    shore_view view;

    json_auto_t *path =
        *within ? json_sprintf("%s/%s", within + 1, named->name.column) : json_string(named->name.column);
    if (!path)
        return shore_out_of_memory(task);
    *column = (shore_mapped_column){json_string_value(path), named->column.layout, named->column.rows};
    shore_status status = task->core->catalog->find(task->core->catalog_instance, task->arena, &named->name,
                                                    (shore_run){0, SHORE_ALL_ROWS}, &view);
    if (status == SHORE_OK)
        status = resolve_mappings(task, &view, column, &complete);
    if (status == SHORE_OK)
        status = has_namesake(task, &named->name, &namesake);
    if (status != SHORE_OK)
        return status;

    json_t *obstacle = find_obstacle(publication, &named->name, column, namesake);
    if (!json_is_null(obstacle)) {
        if (json_object_set_new(publication->left_out, column->path, obstacle) != 0)
            return shore_out_of_memory(task);
        return name_remove(task, &named->name);
    }

    if (column->count > 0)
        publication->backend = column->mappings[0].extent->backend;
    publication->count++;
    int failed = json_array_append(publication->shown, path);
    if (!complete)
        failed |= json_array_append(publication->incomplete, path);
    return failed ? shore_out_of_memory(task) : SHORE_OK;
}

static shore_status refuse_empty(const struct publication *publication)
{
    void *first = json_object_iter(publication->left_out);

    if (!first)
        return publication->task->host->fail(SHORE_UNSUPPORTED, "the object has no cells");
    return publication->task->host->fail(
        SHORE_UNSUPPORTED, "no column can be shown; \"%s\" cannot, since %s. `shore mv --backend hdf5` moves cells",
        json_object_iter_key(first), json_string_value(json_object_iter_value(first)));
}

static shore_status gather(struct publication *publication)
{
    shore_task *task = publication->task;
    shore_named_column *named;
    size_t count;

    shore_status status = task->core->catalog->list_columns(task->core->catalog_instance, task->arena,
                                                            &publication->kept, &named, &count);
    if (status != SHORE_OK)
        return status;
    publication->columns = task->host->allocate(task->arena, count * sizeof *publication->columns);
    if (!publication->columns)
        return SHORE_NO_MEMORY;

    for (size_t i = 0; status == SHORE_OK && i < count; i++)
        status = add_column(publication, &named[i]);
    return status == SHORE_OK && !publication->backend ? refuse_empty(publication) : status;
}

static shore_status drop_snapshot(shore_task *task, const char *name)
{
    task->changed = true;
    task->urgency = SHORE_MAINTAIN_SOON;
    return name_remove(task, &(shore_name){.snapshot = name});
}

static shore_status remove_files(shore_task *task, const char *spared_backend)
{
    const shore_core *core = task->core;
    const char **backends;
    size_t count;

    shore_status status = core->catalog->list_backends(core->catalog_instance, task->arena, &backends, &count);
    for (size_t i = 0; status == SHORE_OK && i < count; i++) {
        if (strcmp(backends[i], spared_backend) != 0 && publishes(core, backends[i]))
            status = core->publish(core, backends[i], name_file(task->request->name.doid).text, NULL, 0, NULL, 0);
    }
    return status;
}

/* Removes the object's files and their snapshots, except those named. */
static shore_status withdraw(shore_task *task, const char *spared_backend, const char *spared_snapshot)
{
    const shore_core *core = task->core;
    json_auto_t *store = json_object();
    size_t index;
    json_t *snapshot;

    shore_status status = remove_files(task, spared_backend);
    if (status == SHORE_OK)
        status = core->catalog->describe(core->catalog_instance, &(shore_name){0}, SHORE_OMIT_COLUMNS, store);

    json_array_foreach(json_object_get(store, "snapshots"), index, snapshot) {
        const char *name = json_string_value(json_object_get(snapshot, "name"));
        if (status == SHORE_OK && shore_is_published(name) && strcmp(name, spared_snapshot) != 0 &&
            json_equal(json_object_get(snapshot, "doid"), json_object_get(task->dictionary, "doid")))
            status = drop_snapshot(task, name);
    }
    return status;
}

/* A reader keeps them all open. */
static shore_status count_sources(const struct publication *publication)
{
    json_auto_t *sources = json_object();
    int failed = 0;

    for (const shore_mapped_column *column = publication->columns; column < publication->columns + publication->count;
         column++) {
        for (size_t i = 0; i < column->count; i++)
            failed |= json_object_set(sources, shore_name_file(&column->mappings[i].extent->locator).text, json_null());
    }
    return failed ? shore_out_of_memory(publication->task)
                  : shore_tally(publication->task, "sources", json_object_size(sources));
}

static shore_status publish_kept(struct publication *publication)
{
    shore_task *task = publication->task;
    const shore_core *core = task->core;
    char path[PATH_MAX];

    shore_status status = gather(publication);
    if (status == SHORE_OK)
        status = count_sources(publication);
    if (status == SHORE_OK)
        status = core->settle(core, 0);
    if (status == SHORE_OK)
        status = core->publish(core, publication->backend, name_file(publication->kept.doid).text, publication->columns,
                               publication->count, path, sizeof path);
    if (status != SHORE_OK)
        return status;

    /* The file is there now, so its snapshot must stay. */
    return shore_answer(task, "path", task->host->text_to_json(path)) == SHORE_OK ? SHORE_OK : SHORE_IO;
}

static shore_status publish_locked(shore_task *task)
{
    const shore_core *core = task->core;
    char name[sizeof SHORE_PUBLISHED + 16];
    struct publication publication = {task, {task->request->name.doid, NULL, name}};

    snprintf(name, sizeof name, SHORE_PUBLISHED "%08x%08x", arc4random(), arc4random());
    if (shore_answer(task, "columns", publication.shown = json_array()) != SHORE_OK ||
        shore_answer(task, "left_out", publication.left_out = json_object()) != SHORE_OK ||
        shore_answer(task, "incomplete", publication.incomplete = json_array()) != SHORE_OK)
        return SHORE_NO_MEMORY;

    shore_status status =
        core->catalog->snapshot(core->catalog_instance, &publication.kept, (shore_receipt){0}, &(shore_outcome){0});
    if (status != SHORE_OK)
        return status;

    /* After an I/O error the file may be there, and the next publication drops the snapshot. */
    status = publish_kept(&publication);
    if (status != SHORE_OK && status != SHORE_IO)
        drop_snapshot(task, name);
    return status == SHORE_OK ? withdraw(task, publication.backend, name) : status;
}

static shore_status unpublish_locked(shore_task *task)
{
    shore_status status = withdraw(task, "", "");

    return status == SHORE_OK && !task->changed ? task->host->fail(SHORE_NOT_FOUND, "the object is not published")
                                                : status;
}

/* The maintenance lock keeps two of these apart. */
static shore_status run_locked(shore_task *task, shore_status (*step)(shore_task *task))
{
    const shore_core *core = task->core;

    shore_status status = core->catalog->lock_maintenance(core->catalog_instance, true);
    if (status != SHORE_OK)
        return status;
    status = step(task);
    core->catalog->unlock_maintenance(core->catalog_instance);
    return status;
}

static shore_status publish(void *instance, shore_task *task)
{
    (void)instance;
    return run_locked(task, publish_locked);
}

static shore_status unpublish(void *instance, shore_task *task)
{
    (void)instance;
    return run_locked(task, unpublish_locked);
}

static const shore_role roles[] = {
    {"publish", "request", "result", publish},
    {"unpublish", "request", "result", unpublish},
    {NULL},
};

SHORE_EXPORT const shore_stage shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(stage, "publisher")},
    .roles = roles,
};
