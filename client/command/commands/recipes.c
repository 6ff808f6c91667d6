/* `shore recipes`: lists the recipes, or prints the steps of one. */
#include <shore/builtin/json.h>

#include "client/library.h"
#include "flags.h"
#include "output.h"

static shore_status list_recipe(const char *name, json_t *recipe)
{
    json_t *summary = json_object_get(recipe, json_object_get(recipe, "error") ? "error" : "description");
    const char *parameter;
    json_t *value;

    output_line(stdout, "%-19s %s", name, summary ? json_string_value(summary) : "");
    json_object_foreach(json_object_get(recipe, "parameters"), parameter, value) {
        SHORE_AUTO_FREE char *text = shore_json_text(value, JSON_ENCODE_ANY);

        if (!text)
            return fail_memory();
        output_line(stdout, "%-21s %s=%s", "", parameter, text);
    }
    return SHORE_OK;
}

static shore_status run(struct invocation *invocation)
{
    json_auto_t *all = NULL;
    const char *name = operand(invocation, 0);
    json_t *recipe;

    if (name && json_object_set_new(invocation->flags, "recipe", parse_name(name)) != 0)
        return fail_memory();
    shore_status status = flags_add_recipe(invocation);
    if (status != SHORE_OK || name)
        return status == SHORE_OK ? output_json(flag_value(invocation, "process")) : status;

    status = library_manage(NULL, "recipes", NULL, &all, json_object());
    if (status == SHORE_OK && flag_value(invocation, "json"))
        return output_json(all);
    json_object_foreach(all, name, recipe) {
        if (status == SHORE_OK)
            status = list_recipe(name, recipe);
    }
    return status;
}

const struct command recipes_command = {
    .name = "recipes",
    .operands = "[RECIPE]",
    .most_operands = 1,
    .summary = "list the recipes, or show the steps of one",
    .description =
        "Lists the recipes that are installed or on $SHORE_RECIPE_PATH, with their parameters and defaults.\n"
        "With RECIPE, a name or a file, it prints the steps as JSON. apply, get and cp take --recipe.",
    .flags = (const struct flag[]){{FLAG_PARAMETER}, {0}},
    .run = run,
};
