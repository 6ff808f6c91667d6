/* Makes the files of a pair of keys. */
#include "key_files.h"

#include <unistd.h>

#include "core/error.h"
#include "core/network/keys.h"
#include "core/network/networks.h"
#include "core/site.h"
#include "join.h"

static shore_status make_keys(const char *config_file, shore_key_pair *keys)
{
    AUTO_SITE site = {0};
    struct networks networks = {0};

    shore_status status = site_open(&site, NULL, config_file);
    if (status == SHORE_OK)
        status = networks_open(&networks, &site.config, &site.host);
    if (status == SHORE_OK)
        status = networks.message.make_keys(networks.instance.state, keys);
    networks_close(&networks);
    return status;
}

shore_status key_files_make(const char *path, const char *config_file, shore_key *public)
{
    SHORE_AUTO_FREE char *public_path = join(path, ".", "pub");
    shore_key_pair keys;

    shore_status status = public_path ? make_keys(config_file, &keys) : fail_memory();
    if (status == SHORE_OK)
        status = key_write(path, &keys.public_key, &keys.secret_key);
    if (status != SHORE_OK)
        return status;

    *public = keys.public_key;
    status = key_write(public_path, public, NULL);
    if (status != SHORE_OK)
        unlink(path);
    return status;
}
