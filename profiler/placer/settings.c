/* The placer's entry in the configuration. */
#include "settings.h"

enum {
    DEFAULT_DRAIN_MIB = 128,
    MOST_RULES = 1024
};

#define LARGEST_COUNT ((json_int_t)1 << 40)

static bool is_count(json_t *value)
{
    return json_integer_value(value) > 0 && json_integer_value(value) <= LARGEST_COUNT;
}

static shore_status read_backends(struct settings *settings, const shore_host *host, json_t *list)
{
    size_t index;
    json_t *name;

    if (json_array_size(list) == 0 || json_array_size(list) > MOST_BACKENDS)
        return host->fail(SHORE_BAD_CONFIG, "\"backends\" must be a list of 1 to %d names", MOST_BACKENDS);
    json_array_foreach(list, index, name) {
        if (json_string_length(name) == 0)
            return host->fail(SHORE_BAD_CONFIG, "\"backends\" must be a list of names");
        for (size_t i = 0; i < index; i++) {
            if (json_equal(json_array_get(list, i), name))
                return host->fail(SHORE_BAD_CONFIG, "\"backends\" has \"%s\" twice", json_string_value(name));
        }
        settings->backends[index] = json_string_value(name);
    }
    settings->backend_count = json_array_size(list);
    settings->shipped = false;
    return SHORE_OK;
}

static shore_status read_tier(struct settings *settings, const shore_host *host, json_t *entry, bool last)
{
    const char *backend = json_string_value(json_object_get(entry, "backend"));
    json_t *capacity = json_object_get(entry, "capacity");

    shore_status status = shore_check_keys(host, entry, (const char *[]){"backend", "capacity", NULL});
    if (status != SHORE_OK)
        return status;
    if (!backend)
        return host->fail(SHORE_BAD_CONFIG, "it must be an object that names its \"backend\"");
    if (settings_tier_of(settings, backend) < settings->tier_count)
        return host->fail(SHORE_BAD_CONFIG, "\"%s\" is an earlier tier too", backend);
    if ((capacity || !last) && !is_count(capacity))
        return host->fail(SHORE_BAD_CONFIG,
                          "\"capacity\" must be a whole number of MiB; only the last tier needs none");

    settings->tiers[settings->tier_count++] =
        (struct tier){backend, capacity ? SHORE_MIB(json_integer_value(capacity)) : UNLIMITED};
    return SHORE_OK;
}

static shore_status read_tiers(struct settings *settings, const shore_host *host, json_t *list)
{
    size_t count = json_array_size(list);

    if (count == 0 || count > MOST_BACKENDS)
        return host->fail(SHORE_BAD_CONFIG, "\"tiers\" must be a list of 1 to %d, the fastest first", MOST_BACKENDS);
    for (size_t i = 0; i < count; i++) {
        if (read_tier(settings, host, json_array_get(list, i), i + 1 == count) != SHORE_OK)
            return host->fail(SHORE_BAD_CONFIG, "tier %zu: %s", i + 1, host->error());
    }
    return SHORE_OK;
}

static shore_status check_rule(const shore_host *host, json_t *rule)
{
    json_t *pin = json_object_get(rule, "pin");
    json_t *expire = json_object_get(rule, "expire");

    shore_status status = shore_check_keys(host, rule, (const char *[]){"prefix", "pin", "expire", NULL});
    if (status != SHORE_OK)
        return status;
    if (!shore_is_prefix(rule_text(rule, "prefix")))
        return host->fail(SHORE_BAD_CONFIG,
                          "it must be an object with a \"prefix\", such as \"obs1\" or \"scratch/*\", "
                          "with no / at the start and * only at the end");
    if (pin && json_string_length(pin) == 0)
        return host->fail(SHORE_BAD_CONFIG, "\"pin\" must be the name of a backend");
    if (expire && !is_count(expire))
        return host->fail(SHORE_BAD_CONFIG, "\"expire\" must be a whole number of seconds above 0");
    return SHORE_OK;
}

static shore_status check_rules(const shore_host *host, json_t *list)
{
    if (!json_is_array(list) || json_array_size(list) > MOST_RULES)
        return host->fail(SHORE_BAD_CONFIG, "\"rules\" must be a list of at most %d", MOST_RULES);
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (check_rule(host, json_array_get(list, i)) != SHORE_OK)
            return host->fail(SHORE_BAD_CONFIG, "rule %zu: %s", i + 1, host->error());
    }
    return SHORE_OK;
}

shore_status settings_read(struct settings *settings, const shore_host *host, json_t *config)
{
    json_t *backends = json_object_get(config, "backends");
    json_t *tiers = json_object_get(config, "tiers");
    json_t *rate = json_object_get(config, "drain_rate");

    *settings = (struct settings){
        .backends = {"native", "hdf5"},
        .backend_count = 2,
        .shipped = true,
        .drain_rate = (double)SHORE_MIB(rate ? json_integer_value(rate) : DEFAULT_DRAIN_MIB),
        .rules = json_object_get(config, "rules"),
    };
    shore_status status =
        shore_check_keys(host, config, (const char *[]){"plugin", "backends", "tiers", "drain_rate", "rules", NULL});
    if (status == SHORE_OK && backends && tiers)
        return host->fail(SHORE_BAD_CONFIG, "give \"backends\" to choose among by speed, or \"tiers\", but not both");
    if (status == SHORE_OK && rate && !is_count(rate))
        return host->fail(SHORE_BAD_CONFIG, "\"drain_rate\" must be a whole number of MiB a second, above 0");
    if (status == SHORE_OK && backends)
        status = read_backends(settings, host, backends);
    if (status == SHORE_OK && tiers)
        status = read_tiers(settings, host, tiers);
    return status == SHORE_OK && settings->rules ? check_rules(host, settings->rules) : status;
}

static shore_status require_configured(const shore_task *task, const char *backend)
{
    if (!backend || task->core->is_configured(task->core, backend))
        return SHORE_OK;
    return task->host->fail(SHORE_BAD_CONFIG, "\"stages.placer\" names \"%s\", which is not among the \"backends\"",
                            backend);
}

shore_status settings_check(const struct settings *settings, const shore_task *task)
{
    const char *last = settings->tier_count > 0 ? settings->tiers[settings->tier_count - 1].backend : NULL;
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < settings->backend_count; i++)
        status = require_configured(task, settings->backends[i]);
    for (size_t i = 0; status == SHORE_OK && i < settings->tier_count; i++)
        status = require_configured(task, settings->tiers[i].backend);
    for (size_t i = 0; status == SHORE_OK && i < json_array_size(settings->rules); i++)
        status = require_configured(task, rule_text(json_array_get(settings->rules, i), "pin"));

    if (status == SHORE_OK && last && backend_is_volatile(task->core, last))
        return task->host->fail(SHORE_BAD_CONFIG, "\"stages.placer\": the last tier, \"%s\", must not be volatile",
                                last);
    return status;
}

json_t *settings_rule(const struct settings *settings, const char *doid)
{
    size_t index;
    json_t *rule;

    json_array_foreach(settings->rules, index, rule) {
        if (shore_covers(rule_text(rule, "prefix"), doid))
            return rule;
    }
    return NULL;
}

size_t settings_tier_of(const struct settings *settings, const char *backend)
{
    size_t index = 0;

    while (index < settings->tier_count && strcmp(settings->tiers[index].backend, backend) != 0)
        index++;
    return index;
}

bool backend_is_volatile(const shore_core *core, const char *backend)
{
    shore_backend_traits traits;

    return core->describe_backend(core, backend, &traits) == SHORE_OK && traits.kind == SHORE_BACKEND_VOLATILE;
}
