/* The `shore` command: finds the subcommand, runs it, and turns its result into an exit status. */
#include "arguments.h"
#include "chosen_store.h"
#include "core/loader.h"
#include "output.h"
#include "signals.h"

static const struct command *const commands[] = {
    &ls_command,     &query_command,   &put_command,      &get_command,     &cp_command,       &mv_command,
    &rm_command,     &apply_command,   &recipes_command,  &import_command,  &export_command,   &plot_command,
    &run_command,    &attach_command,  &snapshot_command, &publish_command, &check_command,    &gc_command,
    &backup_command, &restore_command, &profile_command,  &doctor_command,  &workflow_command, &keygen_command,
    &daemon_command, &peers_command,   &cluster_command,
};

static void print_help(const struct command *command)
{
    if (command) {
        printf("Usage: shore %s [OPTION]... %s\n\n%s\n", command->name, command->operands, command->description);
    } else {
        puts("Usage: shore [--url URL] [--json] COMMAND [OPTION]... [OPERAND]...\n\n"
             "SHORE stores tables of N-dimensional cells. An object, named by its DOID, has columns of rows.\n"
             "`shore COMMAND --help` describes a command.\n\nCommands:");
        for (size_t i = 0; i < SHORE_COUNT(commands); i++)
            printf("  %-10s%s\n", commands[i]->name, commands[i]->summary);
    }
    arguments_print_flags(command);
}

static bool asks_for_information(const struct invocation *invocation)
{
    return flag_value(invocation, "help") || flag_value(invocation, "version");
}

static shore_status find_command(const char *name, const struct command **command)
{
    for (size_t i = 0; i < SHORE_COUNT(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0) {
            *command = commands[i];
            return SHORE_OK;
        }
    }
    return fail(SHORE_INVALID, "unknown command \"%s\"", name);
}

static shore_status parse(int count, char **arguments, const struct command **command, struct invocation *invocation)
{
    shore_status status = arguments_parse(NULL, count, arguments, invocation);
    if (status != SHORE_OK)
        return status;
    if (invocation->operand_count == 0)
        return asks_for_information(invocation) ? SHORE_OK : fail(SHORE_INVALID, "no command given");

    status = find_command(invocation->operands[0], command);
    if (status == SHORE_OK)
        status = arguments_parse(*command, invocation->operand_count, invocation->operands, invocation);
    if (status != SHORE_OK || asks_for_information(invocation))
        return status;

    if (invocation->operand_count < (*command)->fewest_operands ||
        invocation->operand_count > (*command)->most_operands)
        return fail(SHORE_INVALID, "%s takes %s", (*command)->name,
                    *(*command)->operands ? (*command)->operands : "no operands");
    return SHORE_OK;
}

static int run(const struct command *command, struct invocation *invocation)
{
    struct failure failure = {0};

    if (flag_value(invocation, "version"))
        puts("shore " SHORE_VERSION);
    else if (!command || flag_value(invocation, "help"))
        print_help(command);
    else
        failure_keep(&failure, command->run(invocation));
    failure_keep(&failure, chosen_store_close(invocation));
    failure_keep(&failure, output_finish());

    if (failure.status == SHORE_OK)
        return EXIT_SUCCESS;
    output_line(stderr, "shore: %s", failure.message);
    return invocation->failure_exit;
}

int main(int count, char **arguments)
{
    json_auto_t *flags = json_object();
    struct invocation invocation = {.flags = flags, .failure_exit = EXIT_FAILURE};
    const struct command *command = NULL;

    loader_start_from_program();
    signals_survive_size_limit();

    if (parse(count, arguments, &command, &invocation) == SHORE_OK)
        return run(command, &invocation);
    output_line(stderr, "shore: %s; see `shore %s%s--help`", error_message(), command ? command->name : "",
                command ? " " : "");
    return EXIT_USAGE;
}
