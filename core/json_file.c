/* Reads the JSON files that users write, with errors that name the file and the key. */
#include "json_file.h"

#include <errno.h>
#include <stdio.h>

#include "error.h"

enum {
    FILE_VERSION = 1
};

static shore_status parse(const char *file, FILE *stream, json_t **object)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    char start[sizeof byte_order_mark] = "";
    json_error_t error;

    if (!fgets(start, sizeof start, stream) && ferror(stream))
        return fail_errno(errno, "cannot read %s", file);
    if (strncmp(start, "\xFF\xFE", 2) == 0 || strncmp(start, "\xFE\xFF", 2) == 0)
        return fail(SHORE_BAD_CONFIG, "%s is UTF-16; save it as UTF-8", file);
    if (strcmp(start, byte_order_mark) != 0)
        rewind(stream);

    *object = json_loadf(stream, JSON_REJECT_DUPLICATES, &error);
    if (*object)
        return SHORE_OK;

    /* A string that jansson quotes may be a password, unless it is a key. */
    char *quotation = strstr(error.text, " near '\"");
    if (quotation && json_error_code(&error) != json_error_duplicate_key)
        *quotation = '\0';
    return fail(SHORE_BAD_CONFIG, "%s:%d:%d: %s", file, error.line, error.column, error.text);
}

shore_status json_file_read(const char *file, json_t **object)
{
    json_auto_t *content = NULL;

    FILE *stream = fopen(file, "re");
    if (!stream)
        return errno == ENOENT ? fail(SHORE_NOT_FOUND, "there is no file %s", file)
                               : fail_errno(errno, "cannot open %s", file);
    shore_status status = parse(file, stream, &content);
    (void)fclose(stream);
    if (status != SHORE_OK)
        return status;

    if (!json_is_object(content))
        return fail(SHORE_BAD_CONFIG, "%s must hold a JSON object", file);
    json_int_t version = json_integer_value(json_object_get(content, "version"));
    if (version > FILE_VERSION)
        return fail(SHORE_TOO_NEW, "%s has version %lld, but this SHORE reads up to version %d; upgrade SHORE", file,
                    version, FILE_VERSION);
    *object = json_incref(content);
    return SHORE_OK;
}

shore_status json_file_check(const char *file, const char *prefix, json_t *object, const struct json_key *keys)
{
    const char *name;
    json_t *value;

    json_object_foreach(object, name, value) {
        const struct json_key *key = keys;
        while (key->name && strcmp(key->name, name) != 0)
            key++;
        if (!key->name)
            return fail(SHORE_BAD_CONFIG, "%s: unknown key \"%s%s\"", file, prefix, name);
        if (!key->accepts(value))
            return fail(SHORE_BAD_CONFIG, "%s: \"%s%s\" must be %s", file, prefix, name, key->expected);
    }
    return SHORE_OK;
}

bool json_accepts_string(json_t *value)
{
    return json_string_length(value) > 0;
}

bool json_accepts_strings(json_t *value)
{
    size_t index;
    json_t *entry;

    json_array_foreach(value, index, entry) {
        if (!json_accepts_string(entry))
            return false;
    }
    return json_is_array(value);
}

bool json_accepts_boolean(json_t *value)
{
    return json_is_boolean(value);
}

bool json_accepts_object(json_t *value)
{
    return json_is_object(value);
}

bool json_accepts_count(json_t *value)
{
    return json_integer_value(value) > 0;
}
