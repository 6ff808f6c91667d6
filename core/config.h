/* A store's configuration: the defaults that ship, then the store's config.json, then one file that the user names. */
#ifndef SHORE_CORE_CONFIG_H
#define SHORE_CORE_CONFIG_H

#include <shore/plugin.h>

struct config {
    json_t *values;  /* checked, with absolute paths */
    json_t *origins; /* for each key, such as "log.to" or "backends.fast", the file that set it */
    char *shipped;   /* the file with the defaults */
    json_t *plugin_path;
    json_t *workflow_path;
};

/* `store` and `named` may be NULL. Whatever the result, the caller calls config_clear. */
shore_status config_load(struct config *config, const char *store, const char *named);
void config_clear(struct config *config);

/* The file that set a key, or NULL. `member` may be NULL. */
const char *config_origin(const struct config *config, const char *key, const char *member);

/* Whether the key has the value that ships. */
bool config_is_shipped(const struct config *config, const char *key, const char *member);

/* Puts the file and the key before this thread's error message. `member` may be NULL. */
shore_status config_blame(const struct config *config, shore_status status, const char *key, const char *member);

#endif
