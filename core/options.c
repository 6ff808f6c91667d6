/* Merges a call's options and a handle's defaults into a task dictionary. */
#include "options.h"

#include "error.h"

enum {
    MAX_OPTIONS_MIB = 64
};

static const shore_option core_options[] = {{"workflow"}, {"timeout"}, {NULL}};

enum fit {
    UNKNOWN,
    MISPLACED,
    APPLIES
};

shore_status options_parse(const char *text, json_t **options)
{
    json_error_t error;

    *options = NULL;
    if (!text || !*text)
        return SHORE_OK;
    if (strnlen(text, SHORE_MIB(MAX_OPTIONS_MIB) + 1) > SHORE_MIB(MAX_OPTIONS_MIB))
        return fail(SHORE_TOO_LARGE, "the options are over %d MiB; large values belong in a column", MAX_OPTIONS_MIB);

    json_auto_t *parsed = json_loads(text, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_ANY, &error);
    if (!parsed)
        return fail(SHORE_INVALID, "the options are not valid JSON at character %d: %s", error.position, error.text);
    if (!json_is_object(parsed))
        return fail(SHORE_INVALID, "the options must be a JSON object");
    *options = json_incref(parsed);
    return SHORE_OK;
}

static bool has_word(const char *list, const char *word)
{
    size_t length = strlen(word);

    for (const char *at = strstr(list, word); at; at = strstr(at + 1, word)) {
        if ((at == list || at[-1] == ' ') && (at[length] == '\0' || at[length] == ' '))
            return true;
    }
    return false;
}

static enum fit fit_among(const shore_option *options, const char *key, const char *operation)
{
    for (const shore_option *option = options; option && option->key; option++) {
        if (strcmp(option->key, key) == 0)
            return !operation || !option->operations || has_word(option->operations, operation) ? APPLIES : MISPLACED;
    }
    return UNKNOWN;
}

static enum fit fit_of(const struct stages *stages, const char *key, const char *operation)
{
    enum fit best = fit_among(core_options, key, operation);

    for (const struct stage *stage = stages->first; stage && best != APPLIES; stage = stage->next) {
        enum fit fit = fit_among(stage->descriptor.options, key, operation);
        if (fit > best)
            best = fit;
    }
    return best;
}

static shore_status check_keys(const struct stages *stages, json_t *options, const char *operation)
{
    const char *key;
    json_t *value;

    json_object_foreach(options, key, value) {
        enum fit fit = fit_of(stages, key, operation);
        if (fit == UNKNOWN)
            return fail(SHORE_INVALID, "unknown option \"%s\"", key);
        if (fit == MISPLACED)
            return fail(SHORE_INVALID, "the option \"%s\" does not apply to %s", key, operation);
    }
    return SHORE_OK;
}

shore_status options_check(const struct stages *stages, json_t *options)
{
    return check_keys(stages, options, NULL);
}

shore_status options_merge(const struct stages *stages, json_t *dictionary, json_t *options, json_t *defaults)
{
    const char *operation = json_string_value(json_object_get(dictionary, "operation"));
    const char *key;
    json_t *value;

    shore_status status = check_keys(stages, options, operation);
    if (status != SHORE_OK)
        return status;
    if (options && json_object_update_missing(dictionary, options) != 0)
        return fail_memory();

    json_object_foreach(defaults, key, value) {
        if (!json_object_get(dictionary, key) && fit_of(stages, key, operation) == APPLIES &&
            json_object_set_nocheck(dictionary, key, value) != 0)
            return fail_memory();
    }
    return SHORE_OK;
}
