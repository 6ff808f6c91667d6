/* `shore keygen`: makes a pair of keys for a daemon or a client. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/network/networks.h"
#include "core/site.h"
#include "join.h"
#include "library.h"
#include "output.h"

enum {
    KEY_FILE_VERSION = 1
};

static shore_status make_keys(const struct invocation *invocation, shore_key_pair *keys)
{
    SCOPED_SITE site = {0};
    struct networks networks = {0};

    shore_status status = site_open(&site, NULL, library_config_file(invocation));
    if (status == SHORE_OK)
        status = networks_open(&networks, &site.config, &site.host);
    if (status == SHORE_OK)
        status = networks.message.make_keys(networks.instance.state, keys);
    networks_close(&networks);
    return status;
}

/* `secret` may be NULL. */
static shore_status write_keys(const char *path, const char *public, const char *secret)
{
    json_auto_t *content =
        json_pack("{s:i, s:s, s:s*}", "version", KEY_FILE_VERSION, "public", public, "secret", secret);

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

static shore_status run(struct invocation *invocation)
{
    const char *path = operand(invocation, 0);
    SHORE_AUTO_FREE char *public_path = join(path, ".", "pub");
    shore_key_pair keys;

    shore_status status = public_path ? make_keys(invocation, &keys) : fail_memory();
    if (status == SHORE_OK)
        status = write_keys(path, keys.public_key.text, keys.secret_key.text);
    if (status != SHORE_OK)
        return status;

    status = write_keys(public_path, keys.public_key.text, NULL);
    if (status != SHORE_OK) {
        unlink(path);
        return status;
    }
    if (!flag_value(invocation, "json"))
        puts(keys.public_key.text);
    return output_report(invocation, json_pack("{ss}", "public", keys.public_key.text));
}

const struct command keygen_command = {
    .name = "keygen",
    .operands = "FILE",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "make a key for a daemon or a client",
    .description = "Writes a new pair of keys to FILE, which only its owner can read, and the public key to FILE.pub,\n"
                   "which is for handing out. Prints the public key.",
    .run = run,
};
