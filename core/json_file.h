/* Reads the JSON files that users write, with errors that name the file and the key. */
#ifndef SHORE_CORE_JSON_FILE_H
#define SHORE_CORE_JSON_FILE_H

#include <shore/plugin.h>

/* Reads a JSON object or list. SHORE_NOT_FOUND if there is no such file. */
shore_status json_file_load(const char *file, json_t **value);

/* Reads a JSON object, whose `version`, if it has one, must be 1. SHORE_NOT_FOUND if there is no such file. */
shore_status json_file_read(const char *file, json_t **object);

struct json_key {
    const char *name;
    bool (*accepts)(json_t *value);
    const char *expected; /* completes "must be ..." */
};

/* Checks that `object` has only the keys listed, up to one with a NULL name. `prefix` leads to it from the top. */
shore_status json_file_check(const char *file, const char *prefix, json_t *object, const struct json_key *keys);

bool json_accepts_string(json_t *value);
bool json_accepts_strings(json_t *value);
bool json_accepts_boolean(json_t *value);
bool json_accepts_object(json_t *value);
bool json_accepts_count(json_t *value);

#endif
