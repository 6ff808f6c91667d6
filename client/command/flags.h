/* Reads the values of flags, and defines the flags that several commands share. */
#ifndef SHORE_COMMAND_FLAGS_H
#define SHORE_COMMAND_FLAGS_H

#include "command.h"
#include "json_keys.h"

json_t *parse_text(const char *text);
json_t *parse_count(const char *text);
json_t *parse_seconds(const char *text);
/* A command ends too soon for "buffered" to mean anything. */
json_t *parse_ack(const char *text);
/* JSON if it is that, and else a string. */
json_t *parse_value(const char *text);

json_t *parse_object(const char *text);
/* A list of steps, or a list of the one step that is given. The text is JSON, or names a file of that. */
json_t *parse_steps(const char *text);
/* The same, for every column that a step suits, unless it has `columns`. */
json_t *parse_steps_for_all(const char *text);
/* KEY=VALUE, as an object. */
json_t *parse_assignment(const char *text);
/* A list of one name, to which a repeated flag adds. */
json_t *parse_name(const char *text);
/* Separated by commas. An empty name is null. */
json_t *parse_names(const char *text);
json_t *parse_counts(const char *text);

/* A new object with those of the flags named that were given. NULL if memory ran out. */
#define PICK_FLAGS(invocation, ...) flags_pick(invocation, KEYS(__VA_ARGS__))
#define PICK_STEPS(invocation) PICK_FLAGS(invocation, "process", "on_put", "on_get")
json_t *flags_pick(const struct invocation *invocation, const char *const *keys);

/* Appends the steps of --recipe, with the values of --parameter, to those of --process. */
shore_status flags_add_recipe(struct invocation *invocation);

#define FLAG_ACK "ack", "LEVEL", "committed (the default), or durable to survive power loss", parse_ack
#define FLAG_AS_OF "as-of", "SNAPSHOT", "read the state that a snapshot keeps"
#define FLAG_BACKEND "backend", "NAME", "the backend that holds the cells"
#define FLAG_FILL "fill", "VALUE", "the value for elements that were never written", parse_value
#define FLAG_FORMAT "format", "NAME", "the file's format; `shore doctor` lists them"
#define FLAG_LEVEL "level", "N", "only the indices that are multiples of 2^N, on all axes", parse_count
#define FLAG_LIVE "live", NULL, "take no snapshot, so that writers may change the data halfway"
#define FLAG_ON_GET "on-get", "STEPS", "record steps for every get of the column; [] clears them"
#define FLAG_ON_PUT "on-put", "STEPS", "record steps for this and every later put; [] clears them"
#define FLAG_OVERWRITE "overwrite", NULL, "replace the target if it exists"
#define FLAG_PARAMETER "parameter", "KEY=VALUE", "a parameter of the recipe; may be repeated", parse_assignment
#define FLAG_PROCESS "process", "STEPS", "a step for this command only, or a list, as JSON or its file; may be repeated"
#define FLAG_ROW "row", "N", "the first row to read (default 0)", parse_count
#define FLAG_ROWS "rows", "N", "how many rows (default: through the last)", parse_count
#define FLAG_SLICE "slice", "SLICE", "a part of each cell, as in NumPy: 0:8,:,::2"
#define FLAG_WAIT "wait", "SECONDS", "wait this long for what is not there yet", parse_seconds
#define FLAG_WHERE "where", "EXPRESSION", "only the rows that meet it: 'TIME > 5e9 && ANTENNA1 == 3'"

#define FLAGS_OF_RECIPE                                                                                     \
    {"recipe", "RECIPE", "the steps of a recipe or of its file, after those of --process; may be repeated", \
     parse_name},                                                                                           \
    {                                                                                                       \
        FLAG_PARAMETER                                                                                      \
    }

#define FLAGS_OF_TARGET                                                                                  \
    {"to-url", "URL", "the target's store, if another"}, {"to-key", "FILE", "--key for it, if another"}, \
    {                                                                                                    \
        "to-server-key", "KEY", "--server-key for it, if another"                                        \
    }

#endif
