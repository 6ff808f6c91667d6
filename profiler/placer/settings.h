/* The placer's entry in the configuration. */
#ifndef SHORE_PLACER_SETTINGS_H
#define SHORE_PLACER_SETTINGS_H

#include <shore/builtin/services.h>

enum {
    MOST_BACKENDS = 16
};

#define UNLIMITED UINT64_MAX

struct tier {
    const char *backend;
    uint64_t capacity; /* bytes, or UNLIMITED */
};

/* Its strings are the configuration's. */
struct settings {
    const char *backends[MOST_BACKENDS]; /* that measurements choose among, unless there are tiers */
    size_t backend_count;
    bool shipped; /* those were not configured */
    struct tier tiers[MOST_BACKENDS];
    size_t tier_count;
    double drain_rate; /* bytes a second */
    json_t *rules;     /* or NULL */
};

shore_status settings_read(struct settings *settings, const shore_host *host, json_t *config);

/* What only an open store can tell: that the backends exist, and that cells do not end on a volatile tier. */
shore_status settings_check(const struct settings *settings, const shore_task *task);

/* The first that covers the doid, or NULL. */
json_t *settings_rule(const struct settings *settings, const char *doid);

/* `rule` may be NULL. */
static inline const char *rule_text(json_t *rule, const char *key)
{
    return json_string_value(json_object_get(rule, key));
}

/* tier_count if it is none. */
size_t settings_tier_of(const struct settings *settings, const char *backend);

/* False also for one that cannot be loaded. */
bool backend_is_volatile(const shore_core *core, const char *backend);

#endif
