/* A configuration, its log and a host table, which plugins need whether or not a store is open. */
#ifndef SHORE_CORE_SITE_H
#define SHORE_CORE_SITE_H

#include "config.h"
#include "log.h"

struct site {
    shore_host host; /* first, so that its log finds the site */
    struct config config;
    struct log log;
};

/* `site` is zeroed and must not move. `store` is the directory whose configuration applies, and outlives the site; it
 * and `config_file` may be NULL. Whatever the result, the caller calls site_close. */
shore_status site_open(struct site *site, const char *store, const char *config_file);
void site_close(struct site *site);

#define AUTO_SITE __attribute__((cleanup(site_close))) struct site

#endif
