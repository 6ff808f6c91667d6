/* Reads the command line by a command's table of flags, and prints the help from the same table. */
#ifndef SHORE_COMMAND_ARGUMENTS_H
#define SHORE_COMMAND_ARGUMENTS_H

#include "command.h"

/* Adds the flags after arguments[0] to the invocation, and makes the rest its operands. With no command, it reads the
 * flags that all commands share, up to the first operand. */
shore_status arguments_parse(const struct command *command, int count, char **arguments, struct invocation *invocation);

/* Lists the command's flags, if there is one, and then the shared ones. */
void arguments_print_flags(const struct command *command);

#endif
