/* Merges a call's options and a handle's defaults into a task dictionary. */
#ifndef SHORE_CORE_OPTIONS_H
#define SHORE_CORE_OPTIONS_H

#include "stages.h"

/* Parses the `options` argument of a call into a new object, or into NULL if there is none. */
shore_status options_parse(const char *text, json_t **options);

/* Fails unless each key is one that the core or a stage knows. */
shore_status options_check(const struct stages *stages, json_t *options);

/* A default is left out where it does not apply; an option that does not apply is an error. Both may be NULL. */
shore_status options_merge(const struct stages *stages, json_t *dictionary, json_t *options, json_t *defaults);

#endif
