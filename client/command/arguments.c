/* Reads the command line by a command's table of flags, and prints the help from the same table. */
#include "arguments.h"

#include <getopt.h>
#include <stdio.h>

#include "flags.h"

enum {
    MAX_FLAGS = 32,
    MAX_FLAG_LENGTH = 48,
    FIRST_FLAG_CODE = 256, /* above every short option */
};

static const struct flag shared_flags[] = {
    {"url", "URL", "a directory, ipc://PATH or tcp://HOST:PORT (default: $SHORE_URL, else $XDG_DATA_HOME/shore)"},
    {"json", NULL, "print the result as JSON"},
    {"config", "FILE", "a configuration file"},
    {"key", "FILE", "for a daemon over TCP: this client's key (default: $SHORE_KEY)"},
    {"server-key", "KEY", "and the daemon's public key, or its file (default: $SHORE_SERVER_KEY)"},
    {"timeout", "SECONDS", "the longest wait for a lock or a silent daemon (default 60)", parse_seconds},
    {"help", NULL, "show this help"},
    {"version", NULL, "show the version"},
    {0},
};

struct table {
    const struct flag *flags[MAX_FLAGS];
    struct option options[MAX_FLAGS + 1];
    int count;
};

static void table_add(struct table *table, const struct flag *flags)
{
    for (; flags && flags->name && table->count < MAX_FLAGS; flags++, table->count++) {
        table->flags[table->count] = flags;
        table->options[table->count] = (struct option){
            flags->name, flags->placeholder ? required_argument : no_argument, NULL, FIRST_FLAG_CODE + table->count};
    }
}

static int add_value(json_t *flags, const char *key, json_t *value)
{
    json_t *earlier = json_object_get(flags, key);

    if (json_is_object(earlier) && json_is_object(value))
        return json_object_update(earlier, value);
    if (json_is_array(earlier) && json_is_array(value))
        return json_array_extend(earlier, value);
    return json_object_set(flags, key, value);
}

static shore_status keep_flag(const struct flag *flag, const char *text, json_t *flags)
{
    json_t *(*parse)(const char *) = flag->parse ? flag->parse : parse_text;
    char key[MAX_FLAG_LENGTH];

    snprintf(key, sizeof key, "%s", flag->name);
    for (char *dash = key; (dash = strchr(dash, '-'));)
        *dash = '_';

    json_auto_t *value = flag->placeholder ? parse(text) : json_true();
    if (!value)
        return fail(SHORE_INVALID, "--%s: %s", flag->name, error_message());
    return add_value(flags, key, value) == 0 ? SHORE_OK : fail_memory();
}

static shore_status handle_option(const struct table *table, int code, const char *word, json_t *flags)
{
    if (code >= FIRST_FLAG_CODE)
        return keep_flag(table->flags[code - FIRST_FLAG_CODE], optarg, flags);
    if (code == 'h')
        return json_object_set(flags, "help", json_true()) == 0 ? SHORE_OK : fail_memory();
    if (optopt >= FIRST_FLAG_CODE)
        return fail(SHORE_INVALID, "--%s %s", table->flags[optopt - FIRST_FLAG_CODE]->name,
                    code == ':' ? "needs a value" : "takes no value");
    if (optopt)
        return fail(SHORE_INVALID, "unknown option -%c", optopt);
    return fail(SHORE_INVALID, "unknown or ambiguous option %s", word);
}

shore_status arguments_parse(const struct command *command, int count, char **arguments, struct invocation *invocation)
{
    struct table table = {0};
    const char *short_options = command && !command->flags_come_first ? ":h" : "+:h";
    int code;

    table_add(&table, command ? command->flags : NULL);
    table_add(&table, shared_flags);

    optind = 0;
    while ((code = getopt_long(count, arguments, short_options, table.options, NULL)) != -1) {
        shore_status status = handle_option(&table, code, arguments[optind - 1], invocation->flags);
        if (status != SHORE_OK)
            return status;
    }
    invocation->operands = arguments + optind;
    invocation->operand_count = count - optind;
    return SHORE_OK;
}

static void print_flags(const char *title, const struct flag *flags)
{
    printf("\n%s:\n", title);
    for (; flags->name; flags++) {
        char usage[MAX_FLAG_LENGTH];
        snprintf(usage, sizeof usage, "--%s %s", flags->name, flags->placeholder ? flags->placeholder : "");
        printf("  %-24s%s\n", usage, flags->help);
    }
}

void arguments_print_flags(const struct command *command)
{
    if (command && command->flags)
        print_flags("Options", command->flags);
    print_flags("Options of every command", shared_flags);
}
