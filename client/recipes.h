/* Recipes: files with a list of steps and parameters for them. docs/recipes.md has their form. */
#ifndef SHORE_CLIENT_RECIPES_H
#define SHORE_CLIENT_RECIPES_H

#include <shore/plugin.h>

/* Without the option `name`, a new object with each recipe on the search path. With it, that recipe, whose `process`
 * has the values of the option `parameters` or the defaults. */
shore_status recipes_report(json_t *options, json_t **report);

#endif
