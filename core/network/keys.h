/* Keys as users give them. A key file is JSON with `public` and, unless it is for handing out, `secret`. */
#ifndef SHORE_CORE_NETWORK_KEYS_H
#define SHORE_CORE_NETWORK_KEYS_H

#include <shore/network.h>

/* False unless the text is a key's digits, in either case. */
bool key_parse(const char *text, shore_key *key);

/* `text` is the digits themselves, or the path of a key file. */
shore_status key_read_public(const char *text, shore_key *key);

shore_status key_read_pair(const char *file, shore_key_pair *keys);

/* Writes a new file, which only its owner can read if it has the secret. That may be NULL. */
shore_status key_write(const char *path, const shore_key *public, const shore_key *secret);

#endif
