/* `shore get`: reads rows of a column into a file, a pipe or onto the terminal. */
#include <sys/param.h>
#include <unistd.h>

#include "array/boxes.h"
#include "array/frozen.h"
#include "array/printer.h"
#include "array/processed.h"
#include "array/selection.h"
#include "chosen_store.h"
#include "core/clock.h"
#include "flags.h"
#include "output.h"
#include "tables.h"
#include "transfer/exporter.h"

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

static const char *path_of(const struct invocation *invocation)
{
    return operand(invocation, 2) ? operand(invocation, 2) : "-";
}

static bool prints(const struct invocation *invocation)
{
    return strcmp(path_of(invocation), "-") == 0 &&
           (flag_value(invocation, "json") || flag_value(invocation, "text") || isatty(STDOUT_FILENO));
}

/* The numbers of the chosen rows take a get of their own. */
static bool lists_rows(const struct invocation *invocation)
{
    return flag_value(invocation, "where") && prints(invocation) && !flag_value(invocation, "json");
}

static shore_status deliver(const struct invocation *invocation, const struct window *window, struct row_labels labels)
{
    if (prints(invocation))
        return printer_run(window, flag_value(invocation, "json"), labels);

    shore_status status = exporter_run(invocation, window, path_of(invocation));
    if (status != SHORE_OK)
        return status;
    return output_report(invocation, window_report(window));
}

/* Rows keep the numbers that they have in the column, unless steps have made more or fewer of them. */
static struct row_labels label_rows(const struct invocation *invocation, const struct window *stored,
                                    const shore_cells *numbers, uint64_t rows)
{
    const struct row_labels counted = {0, 1};
    uint64_t step = UINT64_C(1) << flag_count(invocation, "level", 0);
    uint64_t first = howmany(stored->box.start[0], step);
    uint64_t end = howmany(stored->box.start[0] + stored->box.count[0], step);

    if (numbers->data)
        return numbers->rows == rows ? (struct row_labels){.listed = numbers->data} : counted;
    return end - first == rows ? (struct row_labels){first * step, step} : counted;
}

static shore_status deliver_processed(const struct invocation *invocation, const struct window *stored, json_t *options)
{
    json_auto_t *numbering = json_pack("{sO* sb}", "where", flag_value(invocation, "where"), "row_numbers", true);
    AUTO_PROCESSED numbers = {0};
    AUTO_PROCESSED result = {0};

    shore_status status = processed_get(&result, stored, options);
    if (status == SHORE_OK && lists_rows(invocation))
        status = processed_get(&numbers, stored, numbering);
    if (status != SHORE_OK)
        return status;
    return deliver(invocation, &result.window, label_rows(invocation, stored, &numbers.cells, result.cells.rows));
}

static bool is_reworked(const struct window *window, json_t *processing)
{
    if (json_object_get(processing, "verbatim"))
        return json_object_size(processing) > 1;
    return json_object_size(processing) > 0 || processed_by_default(window);
}

/* Steps do not run on a handle's own snapshot of a partitioned object, so their rows are numbered without one. */
static bool takes_several_gets(const struct invocation *invocation, const struct window *window, bool is_processed)
{
    if (is_processed)
        return lists_rows(invocation) && !flag_value(invocation, "process") && !processed_by_default(window);
    return is_variable(window->datatype) || box_records(&window->box) > BOX_BYTES / TEXT_COST;
}

static shore_status get(struct invocation *invocation)
{
    json_auto_t *given = PICK_FLAGS(invocation, "as_of", "wait");
    json_auto_t *processing = PICK_FLAGS(invocation, "where", "row_numbers", "level", "process", "verbatim");
    bool waits = flag_value(invocation, "wait");
    json_auto_t *frozen = NULL;
    struct window window;

    if (!processing)
        return fail_memory();
    if (flag_value(invocation, "text") && !prints(invocation))
        return misused(invocation, "--text prints on standard output, and takes no FILE");

    shore_status status = chosen_store_open(invocation, waits ? STORE_CREATED : STORE_EXISTING);
    if (status == SHORE_OK && waits)
        status = await_rows(invocation, given);
    if (status == SHORE_OK)
        status = selection_open(&window, invocation, given, NULL);
    if (status == SHORE_UNWRITTEN && waits)
        return fail(status, "the wait ran out: %s", error_message());

    /* What one get reads is consistent without a snapshot, and rows that are awaited would never reach one. */
    bool is_processed = status == SHORE_OK && is_reworked(&window, processing);
    if (status == SHORE_OK && !waits && takes_several_gets(invocation, &window, is_processed)) {
        status = frozen_options(invocation, window.doid, &frozen);
        if (status == SHORE_OK)
            status = selection_open(&window, invocation, frozen, NULL);
    }
    if (status != SHORE_OK)
        return tables_explain(status, operand(invocation, 0));
    return is_processed ? deliver_processed(invocation, &window, processing)
                        : deliver(invocation, &window, (struct row_labels){window.box.start[0], 1});
}

static shore_status run(struct invocation *invocation)
{
    shore_status status = flags_add_recipe(invocation);

    return status == SHORE_OK ? get(invocation) : status;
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
    .flags =
        (const struct flag[]){{FLAG_ROW},
                              {FLAG_ROWS},
                              {FLAG_SLICE},
                              {FLAG_WHERE},
                              {"row-numbers", NULL, "with --where: the numbers of those rows, in place of their cells"},
                              {FLAG_LEVEL},
                              {FLAG_PROCESS, parse_steps},
                              FLAGS_OF_RECIPE,
                              {"verbatim", NULL, "without the steps of the column and the workflow"},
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
