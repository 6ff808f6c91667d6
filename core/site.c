/* A configuration, its log and a host table, which plugins need whether or not a store is open. */
#include "site.h"

#include "host.h"

SHORE_PRINTF(3) static void host_log(const shore_host *host, shore_log_level level, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    log_write(&((const struct site *)host)->log, level, format, arguments);
    va_end(arguments);
}

shore_status site_open(struct site *site, const char *store, const char *config_file)
{
    site->host = host_services;
    site->host.log = host_log;
    site->host.store = site->host.location = store;

    shore_status status = config_load(&site->config, store, config_file);
    if (status == SHORE_OK && log_open(&site->log, json_object_get(site->config.values, "log")) != SHORE_OK)
        return config_blame(&site->config, SHORE_BAD_CONFIG, "log", "to");
    return status;
}

void site_close(struct site *site)
{
    log_close(&site->log);
    config_clear(&site->config);
}
