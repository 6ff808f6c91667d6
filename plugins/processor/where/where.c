/* The processor behind the option `where`. */
#include "../common/timescale.h"
#include "search.h"

struct object {
    shore_task *task;
    const shore_name *name;
};

static shore_status resolve(void *context, const char *column, shore_layout *layout)
{
    const struct object *object = context;
    const shore_core *core = object->task->core;
    SHORE_SCRATCH(scratch, object->task);
    shore_name name = *object->name;
    shore_view view = {0};

    name.column = column;
    shore_status status = core->catalog->find(core->catalog_instance, &scratch.arena, &name, (shore_run){0}, &view);
    *layout = view.column.layout;
    return status;
}

static shore_status compile(struct search *search, const shore_name *name)
{
    shore_task *task = search->task;
    struct expression *expression = &search->expression;

    shore_status status =
        expression_compile(task, shore_text(task, "where"), resolve, &(struct object){task, name}, expression);
    if (status != SHORE_OK)
        return status;
    if (!expression->root->truth)
        return task->host->fail(SHORE_INVALID, "the expression must be true or false for each row, as a comparison is");
    if (expression->operand_count == 0)
        return task->host->fail(SHORE_INVALID, "the expression names no column");
    search->screen = screen_of(expression);
    return SHORE_OK;
}

static shore_status check_stare_index(shore_task *task, const shore_view *view, const char *column)
{
    const shore_core *core = task->core;
    json_auto_t *attributes = json_object();

    if (!attributes)
        return shore_out_of_memory(task);
    shore_status status = core->catalog->find_attributes(core->catalog_instance, view->column.id,
                                                         (const char *[]){"units", NULL}, attributes);
    return status == SHORE_OK ? timescale_refuse_as_index(task->host, attributes, column) : status;
}

static shore_status take_operand(struct search *search, size_t index, const shore_view *view)
{
    const struct operand *operand = &search->expression.operands[index];

    shore_status status = operand->in_zone ? check_stare_index(search->task, view, operand->name) : SHORE_OK;
    return status == SHORE_OK ? spans_gather(search, index, view) : status;
}

/* All views are of one state. That of the name's column, if it has one, comes last. */
static shore_status find_views(struct search *search, const shore_name *name, shore_view *own)
{
    shore_task *task = search->task;
    const struct expression *expression = &search->expression;
    size_t count = expression->operand_count;
    const char **columns = task->host->allocate(task->arena, (count + 1) * sizeof *columns);
    shore_view *views = task->host->allocate(task->arena, (count + 1) * sizeof *views);

    search->holdings = task->host->allocate(task->arena, count * sizeof *search->holdings);
    if (!columns || !views || !search->holdings)
        return SHORE_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        columns[i] = expression->operands[i].name;
    columns[count] = name->column;

    shore_status status = task->core->catalog->find_together(task->core->catalog_instance, task->arena, name,
                                                             json_object_get(task->dictionary, "expect"), columns,
                                                             count + (name->column != NULL), search->run, views);
    for (size_t i = 0; status == SHORE_OK && i < count + (name->column != NULL); i++) {
        if (!shore_same_layout(&views[i].column.layout,
                               i < count ? &expression->operands[i].layout : &own->column.layout))
            return task->host->fail(SHORE_CHANGED, "the column \"%s\" was replaced meanwhile", columns[i]);
        if (i < count)
            status = take_operand(search, i, &views[i]);
        else
            *own = views[i];
    }
    return status;
}

static shore_status choose(void *instance, shore_task *task, const shore_name *name, shore_run run, shore_view *view,
                           shore_row_set **chosen)
{
    struct search *search = task->host->allocate(task->arena, sizeof *search);

    (void)instance;
    if (!search)
        return SHORE_NO_MEMORY;
    *search = (struct search){task, .run = run};

    shore_status status = compile(search, name);
    if (status == SHORE_OK)
        status = find_views(search, name, view);
    if (status == SHORE_OK)
        status = spans_cut_windows(search);
    if (status == SHORE_OK)
        status = task->core->share(task->core, search->window_count, examine_window, search);

    *chosen = chosen_new(search);
    if (status == SHORE_OK)
        status = *chosen ? shore_tally(task, "bytes_read", search->bytes_read) : SHORE_NO_MEMORY;
    return status == SHORE_OK ? SHORE_OK : task->host->fail(status, "the option \"where\": %s", task->host->error());
}

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "where")},
    .choose = choose,
};
