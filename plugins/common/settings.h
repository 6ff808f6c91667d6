/* Reads the values in a plugin's configuration. Each function leaves its result alone if the key is absent. */
#ifndef SHORE_COMMON_SETTINGS_H
#define SHORE_COMMON_SETTINGS_H

#include <shore/plugin.h>

enum {
    MOST_SETTING = 1 << 30
};

static inline shore_status setting_text(const shore_host *host, json_t *config, const char *key, const char **text)
{
    json_t *value = json_object_get(config, key);

    if (value && json_string_length(value) == 0)
        return host->fail(SHORE_BAD_CONFIG, "\"%s\" must be a string that is not empty", key);
    *text = value ? json_string_value(value) : *text;
    return SHORE_OK;
}

static inline shore_status setting_count(const shore_host *host, json_t *config, const char *key, uint64_t least,
                                         const char *what, uint64_t *count)
{
    json_t *value = json_object_get(config, key);
    json_int_t given = json_integer_value(value);

    if (value && (!json_is_integer(value) || given < (json_int_t)least || given > MOST_SETTING))
        return host->fail(SHORE_BAD_CONFIG, "\"%s\" must be %s: a whole number from %llu to 2^30", key, what,
                          (unsigned long long)least);
    *count = value ? (uint64_t)given : *count;
    return SHORE_OK;
}

/* "capacity" is in MiB, and the result in bytes. */
static inline shore_status setting_capacity(const shore_host *host, json_t *config, uint64_t *bytes)
{
    uint64_t mebibytes = 0;

    shore_status status = setting_count(host, config, "capacity", 1, "a size in MiB", &mebibytes);
    *bytes = mebibytes ? SHORE_MIB(mebibytes) : *bytes;
    return status;
}

/* Makes a copy of settings that have been read the instance, which `free` closes. */
static inline shore_status settings_keep(const shore_host *host, const void *settings, size_t size, void **instance)
{
    *instance = malloc(size);
    if (!*instance)
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    memcpy(*instance, settings, size);
    return SHORE_OK;
}

#endif
