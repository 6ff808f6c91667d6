/* Keys as users give them. */
#include "keys.h"

#include <ctype.h>

#include "../error.h"
#include "../json_file.h"

bool key_parse(const char *text, shore_key *key)
{
    if (!text || strlen(text) != SHORE_KEY_DIGITS || strspn(text, "0123456789abcdefABCDEF") != SHORE_KEY_DIGITS)
        return false;
    for (size_t i = 0; i < sizeof key->text; i++)
        key->text[i] = (char)tolower(text[i]);
    return true;
}

static shore_status read_key(const char *file, const char *half, shore_key *key)
{
    json_auto_t *content = NULL;

    shore_status status = json_file_read(file, &content);
    if (status != SHORE_OK)
        return status == SHORE_NOT_FOUND ? SHORE_BAD_CONFIG : status;
    if (key_parse(json_string_value(json_object_get(content, half)), key))
        return SHORE_OK;
    return fail(SHORE_BAD_CONFIG,
                "%s has no \"%s\" key of %d hexadecimal digits; `shore keygen FILE` puts both in FILE, and the public "
                "one in FILE.pub",
                file, half, SHORE_KEY_DIGITS);
}

shore_status key_read_public(const char *text, shore_key *key)
{
    return key_parse(text, key) ? SHORE_OK : read_key(text, "public", key);
}

shore_status key_read_pair(const char *file, shore_key_pair *keys)
{
    shore_status status = read_key(file, "public", &keys->public_key);

    return status == SHORE_OK ? read_key(file, "secret", &keys->secret_key) : status;
}
