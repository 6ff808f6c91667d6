/* What a subcommand is, and what it is given to run. */
#ifndef SHORE_COMMAND_COMMAND_H
#define SHORE_COMMAND_COMMAND_H

#include <shore.h>

#include "core/error.h"

/* A long option. Its value is kept under its name with `_` for `-`, which is the library's key where there is one. */
struct flag {
    const char *name;
    const char *placeholder; /* for the value in the help; NULL if there is none, and then it is kept as true */
    const char *help;
    /* A new value; NULL after fail(). Objects and arrays of a repeated flag add up. NULL for plain text. */
    json_t *(*parse)(const char *text);
};

struct invocation {
    char **operands; /* followed by NULL */
    int operand_count;
    json_t *flags;
    shore_t *store;   /* once chosen_store_open has run; main closes it */
    int failure_exit; /* the exit status if the command fails */
};

struct command {
    const char *name;
    const char *operands; /* for the help */
    int fewest_operands;
    int most_operands;
    bool flags_come_first; /* all that follows the first operand is an operand */
    const char *summary;
    const char *description;
    const struct flag *flags; /* ends with one that has no name */
    /* Fails with fail(), and leaves it to main to print the message. */
    shore_status (*run)(struct invocation *invocation);
};

extern const struct command ls_command, query_command, put_command, get_command, cp_command, mv_command, rm_command,
    snapshot_command, import_command, export_command, check_command, gc_command, doctor_command, workflow_command,
    keygen_command, daemon_command, run_command, attach_command, publish_command, profile_command, peers_command,
    cluster_command, plot_command, apply_command, recipes_command, backup_command, restore_command;

enum {
    EXIT_USAGE = 2
};

/* Makes the failure that was just raised one of the command line, which makes no sense whatever the store holds. */
static inline shore_status as_misuse(struct invocation *invocation, shore_status status)
{
    invocation->failure_exit = EXIT_USAGE;
    return status;
}

/* Fails in that way, with a message as for fail(). */
#define misused(invocation, ...) as_misuse(invocation, fail(SHORE_INVALID, __VA_ARGS__))

/* NULL past the last. */
static inline const char *operand(const struct invocation *invocation, int index)
{
    return index < invocation->operand_count ? invocation->operands[index] : NULL;
}

static inline json_t *flag_value(const struct invocation *invocation, const char *key)
{
    return json_object_get(invocation->flags, key);
}

static inline const char *flag_text(const struct invocation *invocation, const char *key)
{
    return json_string_value(flag_value(invocation, key));
}

static inline uint64_t flag_count(const struct invocation *invocation, const char *key, uint64_t otherwise)
{
    json_t *count = flag_value(invocation, key);

    return count ? (uint64_t)json_integer_value(count) : otherwise;
}

#endif
