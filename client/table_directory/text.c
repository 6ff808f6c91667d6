/* Makes JSON strings of what is not text: bytes and random ids. */
#include <errno.h>
#include <inttypes.h>
#include <sys/random.h>

#include "core/error.h"
#include "directory.h"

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
