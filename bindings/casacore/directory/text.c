/* Makes JSON strings of what is not text: bytes, file names that need not be UTF-8, and random ids. */
#include "text.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/random.h>

#include "core/error.h"

static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

json_t *table_encode(const void *bytes, size_t size)
{
    const unsigned char *byte = bytes;
    SHORE_AUTO_FREE char *text = malloc((size + 2) / 3 * 4 + 1);
    size_t length = 0;

    for (size_t i = 0; text && i < size; i += 3) {
        uint32_t group = 0;
        for (size_t j = 0; j < 3; j++)
            group = group << 8 | (i + j < size ? byte[i + j] : 0);
        for (size_t j = 0; j < 4; j++)
            text[length++] = (char)(i + j <= size ? base64[group >> (18 - 6 * j) & 63] : '=');
    }
    return text ? json_stringn_nocheck(text, length) : NULL;
}

void *table_decode(json_t *text, size_t *size)
{
    const char *digits = json_string_value(text);
    size_t length = json_string_length(text);
    size_t count = digits ? strspn(digits, base64) : 0;
    if (!digits || length % 4 != 0 || length - count > 2 || count + strspn(digits + count, "=") != length)
        return NULL;

    unsigned char *bytes = malloc(length / 4 * 3 + 1);
    uint32_t group = 0;
    *size = 0;
    for (size_t i = 0; bytes && i < count; i++) {
        group = group << 6 | (uint32_t)(strchr(base64, digits[i]) - base64);
        if (i % 4 > 0)
            bytes[(*size)++] = (unsigned char)(group >> (6 - 2 * (i % 4)));
    }
    return bytes;
}

json_t *table_new_id(void)
{
    uint64_t number;

    if (getentropy(&number, sizeof number) != 0) {
        fail_errno(errno, "cannot get random bytes");
        return NULL;
    }
    json_t *id = json_sprintf("%016" PRIx64, number);
    if (!id)
        fail_memory();
    return id;
}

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
