/* Puts file names, which need not be UTF-8, into JSON strings. */
#include "file_names.h"

/* In UTF-8 the private characters are these two bytes, the second with the byte's seventh bit, and then one more. */
enum {
    ESCAPE_LEAD = 0xEE,
    ESCAPE_SECOND = 0xBE,
    ESCAPE_SIZE = 3
};

static bool is_escape(const unsigned char *byte)
{
    return byte[0] == ESCAPE_LEAD && (byte[1] & ~1) == ESCAPE_SECOND && byte[2];
}

static bool is_ordinary(const char *name)
{
    json_auto_t *valid = json_string(name);

    for (const char *rest = name; *rest; rest++) {
        if (is_escape((const unsigned char *)rest))
            return false;
    }
    return valid;
}

char *name_encode(const char *name)
{
    if (is_ordinary(name))
        return strdup(name);

    unsigned char *text = calloc(strlen(name) + 1, ESCAPE_SIZE);
    unsigned char *end = text;
    for (const unsigned char *byte = (const unsigned char *)name; text && *byte; byte++) {
        if (*byte >= 0x80) {
            *end++ = ESCAPE_LEAD;
            *end++ = ESCAPE_SECOND | (*byte >> 6 & 1);
        }
        *end++ = *byte >= 0x80 ? *byte & 0xBF : *byte;
    }
    return (char *)text;
}

char *name_decode(const char *text)
{
    unsigned char *name = calloc(strlen(text) + 1, 1);
    unsigned char *end = name;

    for (const unsigned char *byte = (const unsigned char *)text; name && *byte;) {
        bool escaped = is_escape(byte);
        *end++ = escaped ? (unsigned char)(byte[2] | (byte[1] & 1) << 6) : *byte;
        byte += escaped ? ESCAPE_SIZE : 1;
    }
    return (char *)name;
}

json_t *name_to_json(const char *name)
{
    SHORE_AUTO_FREE char *text = name_encode(name);

    return text ? json_string(text) : NULL;
}
