/* Finds and reads recipes, and puts the values of their parameters into their steps. */
#include "recipes.h"

#include <shore/builtin/json.h>

#include "core/error.h"
#include "core/json_file.h"
#include "core/loader.h"
#include "join.h"

#define SUFFIX ".json"

static bool accepts_steps(json_t *value)
{
    return json_array_size(value) > 0;
}

static const struct json_key keys[] = {
    {"version", json_accepts_count, "the number 1"},
    {"description", json_accepts_string, "text"},
    {"parameters", json_accepts_object, "an object with the default of each parameter"},
    {"process", accepts_steps, "a list of steps"},
    {NULL},
};

/* NULL if memory ran out. */
static json_t *list_directories(const char *home)
{
    const char *variable = secure_getenv("SHORE_RECIPE_PATH");
    SHORE_AUTO_FREE char *given = strdup(variable ? variable : "");
    json_auto_t *path = json_array();
    int failed = !given;

    for (char *rest = given; rest;) {
        const char *directory = strsep(&rest, ":");
        failed |= *directory && json_array_append_new(path, json_string_nocheck(directory));
    }

    SHORE_AUTO_FREE char *installed = join(home, "/", "recipes");
    return failed || json_array_append_new(path, json_string_nocheck(installed)) ? NULL : json_incref(path);
}

static shore_status refuse_name(const char *what, const char *name, json_t *known)
{
    SHORE_AUTO_FREE char *listed = shore_json_text(known, 0);

    return listed ? fail(SHORE_NOT_FOUND, "there is no %s \"%s\" among %s", what, name, listed) : fail_memory();
}

static shore_status refuse_parameter(const char *name, json_t *values)
{
    json_auto_t *known = json_array();
    const char *key;
    json_t *value;

    json_object_foreach(values, key, value)
        json_array_append_new(known, json_string(key));
    return refuse_name("parameter", name, known) == SHORE_NOT_FOUND ? SHORE_INVALID : SHORE_NO_MEMORY;
}

/* What follows the dollar sign. In braces a number becomes text, so that 1991 can be a year. */
static shore_status look_up(const char *text, json_t *values, json_t **result)
{
    size_t length = strlen(text);
    bool as_text = *text == '{' && text[length - 1] == '}';
    SHORE_AUTO_FREE char *name = as_text ? strndup(text + 1, length - 2) : strdup(text);
    json_t *value = json_object_get(values, name);

    if (name && !value && *text != '$')
        return refuse_parameter(name, values);

    SHORE_AUTO_FREE char *number = as_text && json_is_number(value) ? shore_json_text(value, JSON_ENCODE_ANY) : NULL;
    if (*text == '$')
        *result = json_string(text);
    else
        *result = as_text && json_is_number(value) ? json_string(number) : json_incref(value);
    return *result ? SHORE_OK : fail_memory();
}

/* Gives a new value. Only a whole string stands for a parameter, so no value can change the steps around it. */
static shore_status substitute(json_t *pattern, json_t *values, json_t **result)
{
    const char *text = json_string_value(pattern);
    shore_status status = SHORE_OK;
    const char *key;
    size_t index;
    json_t *part;

    if (text && *text == '$')
        return look_up(text + 1, values, result);

    *result = json_is_object(pattern) ? json_object() : json_is_array(pattern) ? json_array() : json_incref(pattern);
    json_array_foreach(pattern, index, part) {
        json_auto_t *value = NULL;

        if (status == SHORE_OK && (status = substitute(part, values, &value)) == SHORE_OK &&
            json_array_append(*result, value) != 0)
            return fail_memory();
    }
    json_object_foreach(pattern, key, part) {
        json_auto_t *value = NULL;

        if (status == SHORE_OK && (status = substitute(part, values, &value)) == SHORE_OK &&
            (json_is_null(part) || !json_is_null(value)) && json_object_set(*result, key, value) != 0)
            return fail_memory();
    }
    return *result ? status : fail_memory();
}

static shore_status fill_in(json_t *recipe, json_t *given)
{
    json_t *values = json_object_get(recipe, "parameters");
    json_auto_t *steps = NULL;
    const char *name;
    json_t *value;

    json_object_foreach(given, name, value) {
        if (!json_object_get(values, name))
            return refuse_parameter(name, values);
        json_object_set(values, name, value);
    }

    shore_status status = substitute(json_object_get(recipe, "process"), values, &steps);
    return status == SHORE_OK && json_object_set(recipe, "process", steps) != 0 ? fail_memory() : status;
}

static shore_status read_recipe(const char *file, json_t *parameters, json_t **recipe)
{
    json_auto_t *content = NULL;

    shore_status status = json_file_read(file, &content);
    if (status == SHORE_OK)
        status = json_file_check(file, "", content, keys);
    if (status != SHORE_OK)
        return status;
    if (!json_object_get(content, "process"))
        return fail(SHORE_BAD_CONFIG, "%s: a recipe needs \"process\", a list of steps", file);

    status = fill_in(content, parameters);
    if (status != SHORE_OK)
        return fail(status, "%s: %s", file, error_message());
    if (json_object_set_new(content, "file", error_to_json(file)) != 0)
        return fail_memory();
    *recipe = json_incref(content);
    return SHORE_OK;
}

static shore_status find_recipe(json_t *path, const char *name, json_t *parameters, json_t **recipe)
{
    SHORE_AUTO_FREE char *file = NULL;

    if (strpbrk(name, "/."))
        return read_recipe(name, parameters, recipe);
    if (loader_find(path, "", name, SUFFIX, &file) == SHORE_OK)
        return read_recipe(file, parameters, recipe);

    json_auto_t *names = loader_list_files(path, "", SUFFIX);
    return refuse_name("recipe", name, names);
}

/* One that cannot be read must not hide the others. */
static shore_status list_recipes(json_t *path, json_t **report)
{
    json_auto_t *names = loader_list_files(path, "", SUFFIX);
    json_auto_t *all = json_object();
    int failed = !names || !all;
    size_t index;
    json_t *name;

    json_array_foreach(names, index, name) {
        json_t *recipe = NULL;

        if (find_recipe(path, json_string_value(name), NULL, &recipe) != SHORE_OK)
            recipe = json_pack("{s:o}", "error", error_to_json(error_message()));
        failed |= json_object_set_new(all, json_string_value(name), recipe);
    }
    *report = failed ? NULL : json_incref(all);
    return failed ? fail_memory() : SHORE_OK;
}

shore_status recipes_report(json_t *options, json_t **report)
{
    json_t *name = json_object_get(options, "name");
    json_t *parameters = json_object_get(options, "parameters");
    SHORE_AUTO_FREE char *home = NULL;

    if ((name && !json_is_string(name)) || (parameters && !json_is_object(parameters)) ||
        json_object_size(options) != (size_t)(name != NULL) + (name && parameters))
        return fail(SHORE_INVALID, "the options are a recipe's \"name\", and with that an object of \"parameters\"");
    shore_status status = loader_home(&home);
    if (status != SHORE_OK)
        return status;

    json_auto_t *path = list_directories(home);
    if (!path)
        return fail_memory();
    return name ? find_recipe(path, json_string_value(name), parameters, report) : list_recipes(path, report);
}
