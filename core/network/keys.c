/* Keys as users give them. */
#include "keys.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "../error.h"
#include "../json_file.h"

enum {
    KEY_FILE_VERSION = 1
};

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

shore_status key_write(const char *path, const shore_key *public, const shore_key *secret)
{
    json_auto_t *content = json_pack("{s:i, s:s, s:s*}", "version", KEY_FILE_VERSION, "public", public->text, "secret",
                                     secret ? secret->text : NULL);

    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, secret ? 0600 : 0644);
    if (file < 0)
        return errno == EEXIST ? fail(SHORE_EXISTS, "%s exists, and a key is never overwritten", path)
                               : fail_errno(errno, "cannot create %s", path);

    bool written = json_dumpfd(content, file, JSON_INDENT(4)) == 0 && write(file, "\n", 1) == 1 && fsync(file) == 0;
    shore_status status = written ? SHORE_OK : fail_errno(errno, "cannot write %s", path);
    close(file);
    if (!written)
        unlink(path);
    return status;
}
