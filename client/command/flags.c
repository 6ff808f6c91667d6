/* Reads the values of flags. */
#include "flags.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "client/library.h"
#include "core/json_file.h"

static json_t *refuse(const char *text, const char *wanted)
{
    fail(SHORE_INVALID, "\"%s\" is not %s", text, wanted);
    return NULL;
}

/* A path need not be UTF-8. The library refuses any other value that is not. */
json_t *parse_text(const char *text)
{
    return json_string_nocheck(text);
}

json_t *parse_count(const char *text)
{
    char *end;

    errno = 0;
    json_int_t count = strtoll(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno)
        return refuse(text, "a whole number from 0 to 2^63-1");
    return json_integer(count);
}

json_t *parse_seconds(const char *text)
{
    char *end;
    double seconds = strtod(text, &end);

    return *text && !*end && isfinite(seconds) && seconds >= 0 ? json_real(seconds)
                                                               : refuse(text, "a number of seconds");
}

json_t *parse_ack(const char *text)
{
    bool known = strcmp(text, "committed") == 0 || strcmp(text, "durable") == 0;

    return known ? json_string(text) : refuse(text, "committed or durable");
}

json_t *parse_value(const char *text)
{
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);

    if (!value)
        value = json_string(text);
    return value ? value : refuse(text, "UTF-8");
}

json_t *parse_object(const char *text)
{
    json_error_t error;
    json_auto_t *value = json_loads(text, 0, &error);

    if (json_is_object(value))
        return json_incref(value);
    fail(SHORE_INVALID, "\"%s\" is not a JSON object%s%s", text, value ? "" : ": ", value ? "" : error.text);
    return NULL;
}

json_t *parse_steps(const char *text)
{
    json_error_t error;
    json_t *steps = json_loads(text, JSON_REJECT_DUPLICATES, &error);

    if (!steps && access(text, F_OK) == 0)
        json_file_load(text, &steps);
    else if (!steps)
        fail(SHORE_INVALID, "\"%s\" is not a step such as {\"op\": \"index\"}, or a list of them, or a file: %s", text,
             error.text);
    return json_is_object(steps) ? json_pack("[o]", steps) : steps;
}

json_t *parse_steps_for_all(const char *text)
{
    json_auto_t *steps = parse_steps(text);
    size_t index;
    json_t *step;

    json_array_foreach(steps, index, step) {
        if (json_is_object(step) && !json_object_get(step, "columns") &&
            json_object_set_new(step, "columns", json_string("*")) != 0)
            return NULL;
    }
    return json_incref(steps);
}

json_t *parse_assignment(const char *text)
{
    const char *equals = strchr(text, '=');
    json_t *assignment = equals ? json_pack("{s%o}", text, (size_t)(equals - text), parse_value(equals + 1)) : NULL;

    return assignment ? assignment : refuse(text, "KEY=VALUE in UTF-8");
}

json_t *parse_name(const char *text)
{
    return json_pack("[o]", parse_text(text));
}

static json_t *parse_list(const char *text, json_t *(*parse_item)(const char *text))
{
    SHORE_AUTO_FREE char *copy = strdup(text);
    json_auto_t *list = json_array();

    for (char *rest = copy; rest;) {
        if (json_array_append_new(list, parse_item(strsep(&rest, ","))) != 0)
            return NULL;
    }
    return copy ? json_incref(list) : NULL;
}

static json_t *parse_optional_name(const char *text)
{
    return *text ? parse_text(text) : json_null();
}

json_t *parse_names(const char *text)
{
    return parse_list(text, parse_optional_name);
}

json_t *parse_counts(const char *text)
{
    return parse_list(text, parse_count);
}

json_t *flags_pick(const struct invocation *invocation, const char *const *keys)
{
    json_auto_t *picked = json_object();

    return copy_keys(picked, invocation->flags, keys) == 0 ? json_incref(picked) : NULL;
}

static shore_status add_recipe(struct invocation *invocation, json_t *name)
{
    json_t *given = flag_value(invocation, "process");
    json_auto_t *recipe = NULL;

    shore_status status =
        library_manage(NULL, "recipes", NULL, &recipe,
                       json_pack("{sO sO*}", "name", name, "parameters", flag_value(invocation, "parameter")));
    json_t *steps = json_object_get(recipe, "process");
    if (status == SHORE_OK &&
        (given ? json_array_extend(given, steps) : json_object_set(invocation->flags, "process", steps)) != 0)
        return fail_memory();
    return status;
}

shore_status flags_add_recipe(struct invocation *invocation)
{
    json_t *names = flag_value(invocation, "recipe");
    shore_status status = SHORE_OK;

    if (json_array_size(names) != 1 && flag_value(invocation, "parameter"))
        return misused(invocation, "--parameter needs a recipe, and only one");
    for (size_t i = 0; status == SHORE_OK && i < json_array_size(names); i++)
        status = add_recipe(invocation, json_array_get(names, i));
    return status;
}
