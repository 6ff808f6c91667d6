/* Merges a call's options and a handle's defaults into a task dictionary. */
#include "options.h"

#include <errno.h>
#include <sys/param.h>

#include "clock.h"
#include "error.h"

/* In seconds: about thirty years, which no clock overflows on. */
#define LONGEST_TIME 1e9

enum {
    MAX_OPTIONS_MIB = 64
};

static const shore_option core_options[] = {
    {"workflow"}, {"timeout"}, {"wait", "get query"}, {"max_age", "get"}, {NULL}};

shore_status options_parse(const char *text, json_t **options)
{
    json_error_t error;

    *options = NULL;
    if (!text || !*text)
        return SHORE_OK;
    if (strnlen(text, SHORE_MIB(MAX_OPTIONS_MIB) + 1) > SHORE_MIB(MAX_OPTIONS_MIB))
        return fail(SHORE_TOO_LARGE, "the options are over %d MiB; large values belong in a column", MAX_OPTIONS_MIB);

    errno = 0;
    json_auto_t *parsed = json_loads(text, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_ANY, &error);
    if (!parsed && errno == ENOMEM)
        return fail_memory();
    if (!parsed)
        return fail(SHORE_INVALID, "the options are not valid JSON at character %d: %s", error.position, error.text);
    if (!json_is_object(parsed))
        return fail(SHORE_INVALID, "the options must be a JSON object");
    *options = json_incref(parsed);
    return SHORE_OK;
}

bool options_say(json_t *options, const char *key, const char *text)
{
    const char *value = json_string_value(json_object_get(options, key));

    return value && strcmp(value, text) == 0;
}

shore_status options_seconds(json_t *options, const char *key, double *seconds)
{
    json_t *value = json_object_get(options, key);

    if (!value)
        return SHORE_OK;
    if (!json_is_number(value) || json_number_value(value) < 0)
        return fail(SHORE_INVALID, "the option \"%s\" must be a number of seconds, not below 0", key);
    *seconds = MIN(json_number_value(value), LONGEST_TIME);
    return SHORE_OK;
}

shore_status options_adopt_timeout(json_t *options)
{
    double seconds = CLOCK_DEFAULT_TIMEOUT;

    shore_status status = options_seconds(options, "timeout", &seconds);
    clock_set_timeout(seconds);
    return status;
}

/* These come from a call's arguments, so no option can set them. */
static bool is_argument(const char *key)
{
    static const char *const arguments[] = {"operation", "doid",    "column",    "row",    "rows", "datatype",
                                            "shape",     "to_doid", "to_column", "to_row", "runs"};

    for (size_t i = 0; i < SHORE_COUNT(arguments); i++) {
        if (strcmp(key, arguments[i]) == 0)
            return true;
    }
    return false;
}

bool options_apply(json_t *known, const char *key, const char *operation)
{
    json_t *operations = json_object_get(known, key);

    return json_is_null(operations) || json_object_get(operations, operation);
}

static int learn(json_t *known, const shore_option *option)
{
    if (!option->operations)
        return json_object_set_new(known, option->key, json_null());
    if (!json_object_get(known, option->key) && json_object_set_new(known, option->key, json_object()) != 0)
        return -1;

    json_t *operations = json_object_get(known, option->key);
    int failed = 0;
    for (const char *word = option->operations; *word && json_is_object(operations); word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        failed |= json_object_setn_new(operations, word, length, json_true());
        word += length;
    }
    return failed;
}

shore_status options_learn(json_t **known, const shore_option *options)
{
    const shore_option *lists[] = {*known ? NULL : core_options, options};
    int failed = 0;

    if (!*known)
        *known = json_object();
    for (size_t i = 0; i < SHORE_COUNT(lists); i++) {
        for (const shore_option *option = lists[i]; option && option->key; option++)
            failed |= learn(*known, option);
    }
    return failed ? fail_memory() : SHORE_OK;
}

static shore_status refuse_unknown(const char *key)
{
    return fail(SHORE_INVALID, "unknown option \"%s\"", key);
}

shore_status options_check(json_t *known, json_t *options)
{
    const char *key;
    json_t *value;

    json_object_foreach(options, key, value) {
        if (!json_object_get(known, key))
            return refuse_unknown(key);
    }
    return SHORE_OK;
}

shore_status options_check_defaults(json_t *defaults)
{
    static const char *const for_one_call[] = {"request_id", "request_serial", "on_put", "on_get"};
    static const char *const levels[] = {"buffered", "committed", "durable"};
    json_t *ack = json_object_get(defaults, "ack");
    bool valid = !ack;

    for (size_t i = 0; i < SHORE_COUNT(for_one_call); i++) {
        if (json_object_get(defaults, for_one_call[i]))
            return fail(SHORE_INVALID, "the option \"%s\" stands for one change, so it cannot be a default",
                        for_one_call[i]);
    }
    for (size_t i = 0; json_is_string(ack) && i < SHORE_COUNT(levels); i++)
        valid |= strcmp(json_string_value(ack), levels[i]) == 0;
    return valid ? SHORE_OK
                 : fail(SHORE_INVALID, "the option \"ack\" must be \"buffered\", \"committed\" or \"durable\"");
}

shore_status options_check_task(json_t *known, json_t *dictionary)
{
    const char *operation = json_string_value(json_object_get(dictionary, "operation"));
    const char *key;
    json_t *value;

    json_object_foreach(dictionary, key, value) {
        if (is_argument(key) || options_apply(known, key, operation))
            continue;
        if (!json_object_get(known, key))
            return refuse_unknown(key);
        return fail(SHORE_INVALID, "the option \"%s\" does not apply to %s", key, operation);
    }
    return SHORE_OK;
}

shore_status options_merge(json_t *known, json_t *dictionary, json_t *options, json_t *defaults)
{
    const char *operation = json_string_value(json_object_get(dictionary, "operation"));
    const char *key;
    json_t *value;

    json_object_foreach(options, key, value) {
        if (is_argument(key))
            return refuse_unknown(key);
        if (json_object_set_nocheck(dictionary, key, value) != 0)
            return fail_memory();
    }
    json_object_foreach(defaults, key, value) {
        /* A mere renaming must not rewrite all cells, or take them to a volatile backend. */
        if (operation && strcmp(operation, "move") == 0 && strcmp(key, "backend") == 0)
            continue;
        if (!json_object_get(dictionary, key) && options_apply(known, key, operation) &&
            json_object_set_nocheck(dictionary, key, value) != 0)
            return fail_memory();
    }
    return SHORE_OK;
}
