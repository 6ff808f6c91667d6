/* `shore get`: reads rows of a column into a file, a pipe or onto the terminal. */
#include <unistd.h>

#include "flags.h"
#include "library.h"
#include "output.h"
#include "transfer/boxes.h"
#include "transfer/exporter.h"
#include "transfer/frozen.h"
#include "transfer/printer.h"
#include "transfer/record.h"

static shore_status select_cells(const struct invocation *invocation, json_t *options, struct window *window)
{
    json_auto_t *column = NULL;

    *window = (struct window){invocation->store, operand(invocation, 0), operand(invocation, 1), options,
                              .fill = flag_value(invocation, "fill")};
    shore_status status = library_query(window->store, window->doid, window->column, &column, json_incref(options));
    if (status != SHORE_OK)
        return status;

    window_cover(window, column);
    status = window_narrow_rows(window, invocation);
    return status == SHORE_OK ? window_narrow_cells(window, flag_text(invocation, "slice")) : status;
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
    json_auto_t *given = PICK_FLAGS(invocation, "as_of");
    json_auto_t *frozen = NULL;
    struct window window;

    shore_status status = library_open(invocation, STORE_EXISTING);
    if (status == SHORE_OK)
        status = select_cells(invocation, given, &window);

    /* What one get reads is consistent without a snapshot. */
    if (status == SHORE_OK && (is_variable(window.datatype) || box_records(&window.box) > BOX_BYTES / TEXT_COST)) {
        status = frozen_options(invocation, window.doid, &frozen);
        if (status == SHORE_OK)
            status = select_cells(invocation, frozen, &window);
    }
    return status == SHORE_OK ? deliver(invocation, &window) : status;
}

const struct command get_command = {
    .name = "get",
    .operands = "DOID COLUMN [FILE]",
    .fewest_operands = 2,
    .most_operands = 3,
    .summary = "read rows of a column",
    .description = "Writes rows to FILE, in the format that its suffix names. Without FILE it prints their values on\n"
                   "a terminal or with --text or --json, and else sends a .npy file to standard output.",
    .flags = (const struct flag[]){{FLAG_ROW},
                                   {FLAG_ROWS},
                                   {FLAG_SLICE},
                                   {FLAG_FILL},
                                   {FLAG_AS_OF},
                                   {"text", NULL, "print values, even into a pipe"},
                                   {FLAG_OVERWRITE},
                                   {FLAG_FORMAT},
                                   {FLAG_LIVE},
                                   {0}},
    .run = run,
};
