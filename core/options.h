/* Merges a call's options and a handle's defaults into a task dictionary. */
#ifndef SHORE_CORE_OPTIONS_H
#define SHORE_CORE_OPTIONS_H

#include <shore/builtin/services.h>

/* Parses the `options` argument of a call into a new object, or into NULL if there is none. */
shore_status options_parse(const char *text, json_t **options);

/* Whether the key has this text as its value. */
bool options_say(json_t *options, const char *key, const char *text);

/* Leaves *seconds alone if the key is absent. */
shore_status options_seconds(json_t *options, const char *key, double *seconds);

/* Makes this thread's waits end after the `timeout` among these options. Preparing or running a task does it too. */
shore_status options_adopt_timeout(json_t *options);

/* Adds a stage's options to a table of those known, which starts as NULL. For each key it has null, which stands for
 * every operation, or an object whose keys are the operations. */
shore_status options_learn(json_t **known, const shore_option *options);

bool options_apply(json_t *known, const char *key, const char *operation);

/* Fails unless each key is known. */
shore_status options_check(json_t *known, json_t *options);

/* Refuses those of a handle's defaults that are wrong whatever the store. */
shore_status options_check_defaults(json_t *defaults);

/* Fails unless each key is an argument, or an option that applies to the operation. */
shore_status options_check_task(json_t *known, json_t *dictionary);

/* Adds all options, and the defaults that apply. Both may be NULL. */
shore_status options_merge(json_t *known, json_t *dictionary, json_t *options, json_t *defaults);

#endif
