/* Everything that the command prints. On a terminal, control characters are escaped, so no name can command it. */
#ifndef SHORE_COMMAND_OUTPUT_H
#define SHORE_COMMAND_OUTPUT_H

#include <stdio.h>

#include "command.h"

void output_text(FILE *stream, const char *text);
void output_line(FILE *stream, const char *format, ...) SHORE_PRINTF(2);

/* Prints a value on standard output. NULL stands for one that memory did not suffice for. */
shore_status output_json(json_t *value);

/* Prints the report of a command that is otherwise silent, if --json asks for it. Takes over `report`. */
shore_status output_report(const struct invocation *invocation, json_t *report);

/* Warnings go to standard error, after the name of their subject, and are kept for a report. */
void output_set_subject(const char *subject);
void output_warning(const char *format, ...) SHORE_PRINTF(1);
json_t *output_warnings(void);

/* From now on warnings are only kept, and no progress is shown. */
void output_hold(void);

/* Shows on a terminal how far the transfer of `what` is, after `bytes` more. */
void output_progress(const char *what, double fraction, uint64_t bytes);

/* Such as "1.5 MiB". */
struct size_text {
    char text[16];
};
struct size_text output_size(double bytes);

/* Fails if standard output lost anything. */
shore_status output_flush(void);

/* Also clears the progress line, and forgets the warnings. */
shore_status output_finish(void);

#endif
