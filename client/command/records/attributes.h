/* Converts between a file's attributes, which are small datasets, and the typed JSON attributes of a store.
 *
 * Text of variable length becomes plain JSON and text of fixed width gets a type, so each goes back as it came. */
#ifndef SHORE_COMMAND_RECORDS_ATTRIBUTES_H
#define SHORE_COMMAND_RECORDS_ATTRIBUTES_H

#include <shore/format.h>

/* The functions `add_attribute` and `each_attribute` of <shore/format.h>. */
shore_status attribute_add(json_t *metadata, const char *owner, const shore_dataset *attribute, void *records);
shore_status attribute_each(json_t *metadata, const char *owner, shore_attribute_function *visit, void *context);

#endif
