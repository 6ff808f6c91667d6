/* Reads the JSON files that users write, with errors that name the file and the key. */
#include "json_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <sys/param.h>

#include "error.h"

#define UTF8_MARK "\xEF\xBB\xBF"

enum {
    FILE_VERSION = 1,
    MAX_FILE_SIZE = 16 << 20,
};

struct text {
    char *bytes;
    size_t size;
};

static shore_status read_text(const char *file, FILE *stream, struct text *text)
{
    for (size_t room = BUFSIZ; !text->bytes || !feof(stream); room *= 2) {
        room = MIN(room, MAX_FILE_SIZE + 1);
        char *grown = realloc(text->bytes, room);
        if (!grown)
            return fail_memory();
        text->bytes = grown;
        text->size += fread(grown + text->size, 1, room - text->size, stream);
        if (ferror(stream))
            return fail_errno(errno, "cannot read %s", file);
        if (text->size > MAX_FILE_SIZE)
            return fail(SHORE_BAD_CONFIG, "%s is larger than %d MiB", file, MAX_FILE_SIZE >> 20);
    }
    return SHORE_OK;
}

static bool starts_with(struct text text, const char *mark)
{
    return text.size >= strlen(mark) && memcmp(text.bytes, mark, strlen(mark)) == 0;
}

/* Notepad calls it "Unicode", and PowerShell writes it for `>`. */
static shore_status convert_utf16(const char *file, struct text *text)
{
    SHORE_AUTO_FREE char *original = text->bytes;
    struct text rest = {original, text->size};
    size_t room = 2 * text->size;

    char *end = text->bytes = malloc(room);
    if (!end)
        return fail_memory();
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return fail_errno(errno, "cannot convert %s from UTF-16", file);
    iconv(converter, &rest.bytes, &rest.size, &end, &room);
    iconv_close(converter);
    text->size = (size_t)(end - text->bytes);
    return rest.size == 0 ? SHORE_OK : fail(SHORE_BAD_CONFIG, "%s starts as UTF-16, but is not", file);
}

static shore_status parse(const char *file, struct text text, json_t **object)
{
    size_t skipped = starts_with(text, UTF8_MARK) ? strlen(UTF8_MARK) : 0;
    json_error_t error;

    *object = json_loadb(text.bytes + skipped, text.size - skipped, JSON_REJECT_DUPLICATES, &error);
    if (*object)
        return SHORE_OK;

    /* A string that jansson quotes may be a password, unless it is a key. */
    char *quotation = strstr(error.text, " near '\"");
    if (quotation && json_error_code(&error) != json_error_duplicate_key)
        *quotation = '\0';
    bool is_foreign = json_error_code(&error) == json_error_invalid_utf8 || memchr(text.bytes, '\0', text.size);
    return fail(SHORE_BAD_CONFIG, "%s:%d:%d: %s%s", file, error.line, error.column, error.text,
                is_foreign ? "; save it as UTF-8" : "");
}

static shore_status load(const char *file, FILE *stream, json_t **object)
{
    struct text text = {0};

    shore_status status = read_text(file, stream, &text);
    if (status == SHORE_OK && (starts_with(text, "\xFF\xFE") || starts_with(text, "\xFE\xFF")))
        status = convert_utf16(file, &text);
    if (status == SHORE_OK)
        status = parse(file, text, object);
    free(text.bytes);
    return status;
}

shore_status json_file_load(const char *file, json_t **value)
{
    FILE *stream = fopen(file, "re");
    if (!stream)
        return errno == ENOENT ? fail(SHORE_NOT_FOUND, "there is no file %s", file)
                               : fail_errno(errno, "cannot open %s", file);
    shore_status status = load(file, stream, value);
    (void)fclose(stream);
    return status;
}

shore_status json_file_read(const char *file, json_t **object)
{
    json_auto_t *content = NULL;

    shore_status status = json_file_load(file, &content);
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
