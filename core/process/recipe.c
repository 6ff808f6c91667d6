/* How a writing's cells are stored. */
#include "recipe.h"

#include "../arena.h"
#include "../store.h"
#include "marks.h"
#include "steps.h"

/* Any statistics of fewer bytes would be more than a thousandth of them. */
#define LEAST_SUMMARIZED SHORE_KIB(32)

static const char *op_of(json_t *step)
{
    return json_string_value(json_object_get(step, "op"));
}

static const char *summary_name(const struct store *store)
{
    return json_string_value(json_object_get(json_object_get(store->site.config.values, "summary"), "plugin"));
}

static shore_status adopt(const struct store *store, struct shore_recipe *recipe, json_t *step,
                          const shore_layout *layout)
{
    struct recipe_step bound = {.setting = {step, .exact = json_is_true(json_object_get(step, "exact"))}};
    shore_arrangement arrangement = recipe->arrangement;

    shore_status status = processors_find(store->processors, step_processor(step), &bound.worker);
    const shore_processor *processor = bound.worker.processor;
    if (status == SHORE_OK && processor->check)
        status = processor->check(bound.worker.instance, step, layout, &arrangement);
    if (status != SHORE_OK)
        return status;

    recipe->arrangement = arrangement;
    if (processor->encode) {
        recipe->codec = bound;
        recipe->codec_name = processor->plugin.name;
        recipe->lossy = processor->lossy && !bound.setting.exact;
    }
    if (processor->summarize)
        recipe->summary = bound;
    if (processor->index)
        recipe->index = bound;
    return SHORE_OK;
}

/* `applied` has the steps so far by their `op`. */
static shore_status consider(const struct store *store, struct shore_recipe *recipe, json_t *step,
                             const shore_layout *layout, json_t *applied)
{
    if (json_object_get(applied, op_of(step)))
        return SHORE_OK;

    shore_status status = json_is_true(json_object_get(step, "off")) ? SHORE_OK : adopt(store, recipe, step, layout);
    if (status == SHORE_MISMATCH && json_object_get(step, "columns"))
        return SHORE_OK;
    if (status != SHORE_OK)
        return fail(status, "the step \"%s\": %s", op_of(step), error_message());

    json_t *bare = shore_json_copy(step);
    json_object_del(bare, "columns");
    return json_object_set_new(applied, op_of(step), bare) == 0 ? SHORE_OK : fail_memory();
}

static shore_status write_text(shore_arena *arena, json_t *applied, struct shore_recipe *recipe)
{
    json_auto_t *list = json_array();
    int failed = !list;
    const char *op;
    json_t *step;

    json_object_foreach(applied, op, step) {
        if (!json_is_true(json_object_get(step, "off")))
            failed |= json_array_append(list, step);
    }
    if (!failed && json_array_size(list) == 0)
        return SHORE_OK;

    SHORE_AUTO_FREE char *text = failed ? NULL : shore_json_text(list, JSON_COMPACT | JSON_SORT_KEYS);
    recipe->text = text ? arena_duplicate(arena, text, strlen(text) + 1) : NULL;
    return recipe->text ? SHORE_OK : fail_memory();
}

static shore_status make_recipe(const struct store *store, shore_writing *writing, const shore_layout *layout)
{
    struct shore_recipe *recipe = arena_allocate(writing->arena, sizeof *recipe);
    json_auto_t *applied = json_object();
    shore_status status = recipe && applied ? SHORE_OK : fail_memory();

    for (size_t i = 0; status == SHORE_OK && i < json_array_size(writing->steps); i++)
        status = consider(store, recipe, json_array_get(writing->steps, i), layout, applied);
    if (status == SHORE_OK)
        status = write_text(writing->arena, applied, recipe);
    if (status != SHORE_OK)
        return status;

    recipe->summarized = json_object_get(applied, summary_name(store));
    writing->recipe = recipe;
    return SHORE_OK;
}

shore_status recipe_prepare(const shore_core *core, shore_writing *writing, const shore_layout *layout)
{
    if (writing->recipe || json_array_size(writing->steps) == 0)
        return SHORE_OK;
    return make_recipe(store_of(core), writing, layout);
}

static shore_status add_summary(const struct store *store, struct shore_recipe *recipe)
{
    shore_status status = processors_find(store->processors, summary_name(store), &recipe->summary.worker);

    if (status == SHORE_OK && !recipe->summary.worker.processor->summarize)
        status = fail(SHORE_BAD_CONFIG, "it makes no statistics");
    recipe->summarized = status == SHORE_OK;
    recipe->complete = false;
    return status == SHORE_OK ? SHORE_OK : config_blame(&store->site.config, status, "summary", NULL);
}

shore_status recipe_complete(const shore_core *core, shore_writing *writing, const shore_cells *cells)
{
    const struct store *store = store_of(core);
    shore_layout layout = shore_layout_of(cells);
    bool scalars = cells->ndim == 0 && shore_datatype_size(cells->datatype) > 0 && cells->size >= LEAST_SUMMARIZED;

    shore_status status =
        scalars && !writing->recipe ? make_recipe(store, writing, &layout) : recipe_prepare(core, writing, &layout);
    struct shore_recipe *recipe = writing->recipe;
    if (status == SHORE_OK && scalars && !recipe->summarized)
        status = add_summary(store, recipe);
    if (status != SHORE_OK || !recipe || recipe->complete || (!recipe->lossy && !recipe->summary.worker.processor))
        return status;

    shore_setting *setting = &recipe->summary.setting;
    status = marks_find(core, writing, cells->datatype, &setting->marks, &setting->mark_count);
    recipe->codec.setting.marks = setting->marks;
    recipe->codec.setting.mark_count = setting->mark_count;
    recipe->complete = status == SHORE_OK;
    return status;
}
