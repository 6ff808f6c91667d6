/* `shore cp` and `shore mv`: copy and move within a store, or to another. */
#include "array/selection.h"
#include "chosen_store.h"
#include "flags.h"
#include "output.h"

#define OPERANDS "DOID TO_DOID | DOID COLUMN TO_DOID [TO_COLUMN]"

static json_t *parse_target_row(const char *text)
{
    return strcmp(text, "append") == 0 ? json_integer((json_int_t)SHORE_APPEND) : parse_count(text);
}

/* A slice's open ends depend on the shape of the cells. */
static shore_status add_slice(const struct invocation *invocation, const shore_ref *from, json_t *options)
{
    struct window window = {invocation->store, from->doid, from->column};
    json_auto_t *column = NULL;

    shore_status status =
        library_query(window.store, from->doid, from->column, &column, PICK_FLAGS(invocation, "as_of"));
    if (status != SHORE_OK)
        return status;

    window_cover(&window, column);
    status = selection_slice(&window, flag_text(invocation, "slice"));
    if (status != SHORE_OK)
        return status;

    shore_box whole = window_whole(&window);
    return json_object_set_new(options, "slice", window_slice(&window, &whole)) == 0 ? SHORE_OK : fail_memory();
}

static shore_status transfer(struct invocation *invocation, library_transfer_function *call)
{
    bool of_column = invocation->operand_count > 2;
    shore_ref from = {operand(invocation, 0), of_column ? operand(invocation, 1) : NULL,
                      flag_count(invocation, "row", 0), flag_count(invocation, "rows", SHORE_ALL_ROWS)};
    shore_ref to = {operand(invocation, of_column ? 2 : 1),
                    operand(invocation, 3) ? operand(invocation, 3) : from.column, flag_count(invocation, "to_row", 0),
                    SHORE_ALL_ROWS};
    json_auto_t *options = PICK_FLAGS(invocation, "overwrite", "as_of", "backend", "to_url", "to_key", "to_server_key",
                                      "where", "level", "process", "on_put", "on_get");
    json_auto_t *part = PICK_FLAGS(invocation, "row", "rows", "to_row", "slice");

    if (!of_column && json_object_size(part) > 0)
        return misused(invocation, "--row, --rows, --to-row and --slice need a COLUMN");

    shore_status status = chosen_store_open(invocation, STORE_EXISTING);
    if (status == SHORE_OK && flag_value(invocation, "slice"))
        status = add_slice(invocation, &from, options);
    if (status == SHORE_OK)
        status = library_transfer(call, invocation->store, &from, &to, json_incref(options));
    if (status != SHORE_OK)
        return status;
    return output_report(invocation, json_pack("{ss ss?}", "doid", to.doid, "column", to.column));
}

static shore_status run_cp(struct invocation *invocation)
{
    shore_status status = flags_add_recipe(invocation);

    return status == SHORE_OK ? transfer(invocation, shore_copy) : status;
}

static shore_status run_mv(struct invocation *invocation)
{
    return transfer(invocation, shore_move);
}

const struct command cp_command = {
    .name = "cp",
    .operands = OPERANDS,
    .fewest_operands = 2,
    .most_operands = 4,
    .summary = "copy an object, a column or rows",
    .description = "Copies an object with its sub-objects, a column, or rows of one. The copy is independent of its\n"
                   "source, and takes no space unless its cells are written anew: for --slice, --where, --level,\n"
                   "steps, --backend or --to-url.",
    .flags = (const struct flag[]){{FLAG_ROW},
                                   {FLAG_ROWS},
                                   {"to-row", "N|append", "where the rows go (default 0)", parse_target_row},
                                   {FLAG_SLICE},
                                   {FLAG_WHERE},
                                   {FLAG_LEVEL},
                                   {FLAG_PROCESS, parse_steps},
                                   FLAGS_OF_RECIPE,
                                   {FLAG_ON_PUT, parse_steps},
                                   {FLAG_ON_GET, parse_steps},
                                   {FLAG_AS_OF},
                                   {FLAG_OVERWRITE},
                                   {FLAG_BACKEND},
                                   FLAGS_OF_TARGET,
                                   {FLAG_ACK},
                                   {0}},
    .run = run_cp,
};

const struct command mv_command = {
    .name = "mv",
    .operands = OPERANDS,
    .fewest_operands = 2,
    .most_operands = 4,
    .summary = "rename an object or a column, or move its cells",
    .description = "Renames an object with its sub-objects, or a column, atomically. With --backend it also takes the\n"
                   "cells there while readers and writers go on, and the name may stay the same. With --to-url it\n"
                   "removes the source once the other store has a verified, durable copy.",
    .flags = (const struct flag[]){{FLAG_OVERWRITE}, {FLAG_BACKEND}, FLAGS_OF_TARGET, {FLAG_ACK}, {0}},
    .run = run_mv,
};
