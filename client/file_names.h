/* Puts file names, which need not be UTF-8, into JSON strings. */
#ifndef SHORE_CLIENT_FILE_NAMES_H
#define SHORE_CLIENT_FILE_NAMES_H

#include <shore/plugin.h>

/* A name or a path as UTF-8, and back. Ordinary text stays as it is. In any other, each byte beyond ASCII becomes one
 * of the private characters U+EF80 to U+EFFF. The caller frees the result, which is NULL if memory ran out. */
char *name_encode(const char *name);
char *name_decode(const char *text);

/* The encoded name as a new JSON string, or NULL. */
json_t *name_to_json(const char *name);

#endif
