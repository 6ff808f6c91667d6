/* `shore get`: reads rows of a column into a file, a pipe or onto the terminal. */
#include <sys/param.h>
#include <unistd.h>

#include "core/clock.h"
#include "flags.h"
#include "library.h"
#include "output.h"
#include "tables.h"
#include "transfer/boxes.h"
#include "transfer/exporter.h"
#include "transfer/frozen.h"
#include "transfer/printer.h"
#include "transfer/record.h"

/* Waits until the column reaches the last row that is asked for. The gets have the time that is left, for gaps. */
static shore_status await_rows(const struct invocation *invocation, json_t *options)
{
    shore_ref at = {operand(invocation, 0), operand(invocation, 1), flag_count(invocation, "row", 0),
                    flag_count(invocation, "rows", 1)};
    double until = clock_now() + json_number_value(flag_value(invocation, "wait"));

    shore_status status = library_query_rows(invocation->store, &at, NULL, json_incref(options));
    if (status == SHORE_OK && json_object_set_new(options, "wait", json_real(MAX(until - clock_now(), 0))) != 0)
        return fail_memory();
    return status;
}

static shore_status deliver(const struct invocation *invocation, const struct window *window)
{
    const char *path = operand(invocation, 2) ? operand(invocation, 2) : "-";
    bool as_json = flag_value(invocation, "json");

    if (strcmp(path, "-") == 0 && (as_json || flag_value(invocation, "text") || isatty(STDOUT_FILENO)))
        return printer_run(window, as_json);
    if (flag_value(invocation, "text"))
        return fail(SHORE_INVALID, "--text prints on standard output, and takes no FILE");

    shore_status status = exporter_run(invocation, window, path);
    if (status != SHORE_OK)
        return status;
    return output_report(invocation, window_report(window));
}

static shore_status run(struct invocation *invocation)
{
    json_auto_t *given = PICK_FLAGS(invocation, "as_of", "wait");
    bool waits = flag_value(invocation, "wait");
    json_auto_t *frozen = NULL;
    struct window window;

    shore_status status = library_open(invocation, waits ? STORE_CREATED : STORE_EXISTING);
    if (status == SHORE_OK && waits)
        status = await_rows(invocation, given);
    if (status == SHORE_OK)
        status = window_select(&window, invocation, given, NULL);
    if (status == SHORE_UNWRITTEN && waits)
        return fail(status, "the wait ran out: %s", error_message());

    /* What one get reads is consistent without a snapshot, and rows that are awaited would never reach one. */
    if (status == SHORE_OK && !waits &&
        (is_variable(window.datatype) || box_records(&window.box) > BOX_BYTES / TEXT_COST)) {
        status = frozen_options(invocation, window.doid, &frozen);
        if (status == SHORE_OK)
            status = window_select(&window, invocation, frozen, NULL);
    }
    return status == SHORE_OK ? deliver(invocation, &window) : tables_explain(status, operand(invocation, 0));
}

const struct command get_command = {
    .name = "get",
    .operands = "DOID COLUMN [FILE]",
    .fewest_operands = 2,
    .most_operands = 3,
    .summary = "read rows of a column",
    .description = "Writes rows to FILE, in the format that its suffix names. Without FILE it prints their values on\n"
                   "a terminal or with --text or --json, and else sends a .npy file to standard output. --wait\n"
                   "implies --live.",
    .flags = (const struct flag[]){{FLAG_ROW},
                                   {FLAG_ROWS},
                                   {FLAG_SLICE},
                                   {FLAG_FILL},
                                   {FLAG_AS_OF},
                                   {FLAG_WAIT},
                                   {"text", NULL, "print values, even into a pipe"},
                                   {FLAG_OVERWRITE},
                                   {FLAG_FORMAT},
                                   {FLAG_LIVE},
                                   {0}},
    .run = run,
};
