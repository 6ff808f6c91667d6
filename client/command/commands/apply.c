/* `shore apply`: runs steps on a column of every object that matches a pattern, and stores each result. */
#include <shore/builtin/json.h>

#include "chosen_store.h"
#include "flags.h"
#include "join.h"
#include "matches.h"
#include "output.h"

#define PLACEHOLDER "{}"

enum {
    MOST_NAMED = 5
};

struct progress {
    size_t total;
    json_t *done;
    json_t *failed; /* their doids */
};

/* The caller frees it. NULL if memory ran out. */
static char *name_target(const char *target, const char *doid)
{
    const char *place = strstr(target, PLACEHOLDER);
    char *name;

    if (!place)
        return join(target, *target && target[strlen(target) - 1] == '/' ? "" : "/", doid);
    return asprintf(&name, "%.*s%s%s", (int)(place - target), target, doid, place + strlen(PLACEHOLDER)) < 0 ? NULL
                                                                                                             : name;
}

static shore_status apply_to(const struct invocation *invocation, const char *doid, struct progress *progress)
{
    SHORE_AUTO_FREE char *target = name_target(operand(invocation, 2), doid);
    shore_ref from = {doid, operand(invocation, 1), 0, SHORE_ALL_ROWS};
    shore_ref to = {target, operand(invocation, 3) ? operand(invocation, 3) : from.column, 0, SHORE_ALL_ROWS};
    size_t number = json_array_size(progress->done) + 1;

    if (!target)
        return fail_memory();
    if (!flag_value(invocation, "json"))
        output_line(stdout, "[%zu/%zu] %s -> %s", number, progress->total, doid, target);
    (void)fflush(stdout);

    shore_status status = flag_value(invocation, "dry_run")
                              ? SHORE_OK
                              : library_transfer(shore_copy, invocation->store, &from, &to,
                                                 PICK_FLAGS(invocation, "process", "where", "as_of", "overwrite",
                                                            "backend", "to_url", "to_key", "to_server_key"));
    json_auto_t *error = status == SHORE_OK ? NULL : error_to_json(error_message());
    if (error)
        output_line(stderr, "shore: %s", json_string_value(error));

    json_t *entry = json_pack("{ss so so sO*}", "doid", doid, "to_doid", error_to_json(target), "to_column",
                              error_to_json(to.column), "error", error);
    if (json_array_append_new(progress->done, entry) != 0 ||
        (status != SHORE_OK && json_array_append_new(progress->failed, json_string(doid)) != 0))
        return fail_memory();
    return SHORE_OK;
}

static shore_status report_failures(const struct progress *progress)
{
    size_t count = json_array_size(progress->failed);

    while (json_array_remove(progress->failed, MOST_NAMED) == 0)
        continue;
    SHORE_AUTO_FREE char *names = shore_json_text(progress->failed, JSON_EMBED);
    if (!names)
        return fail_memory();
    return fail(SHORE_INVALID, "%zu of %zu failed: %s%s", count, progress->total, names,
                count > MOST_NAMED ? " and more" : "");
}

static shore_status apply_to_all(const struct invocation *invocation, json_t *matches)
{
    json_auto_t *done = json_array();
    json_auto_t *failed = json_array();
    json_auto_t *skipped = json_array();
    shore_status status = SHORE_OK;
    const char *doid;
    json_t *has_column;

    json_object_foreach(matches, doid, has_column) {
        if (json_is_false(has_column) && json_array_append_new(skipped, json_string(doid)) != 0)
            return fail_memory();
    }

    struct progress progress = {json_object_size(matches) - json_array_size(skipped), done, failed};
    if (progress.total == 0)
        return fail(SHORE_NOT_FOUND, "no object that matches \"%s\" has a column \"%s\"", operand(invocation, 0),
                    operand(invocation, 1));
    if (json_array_size(skipped) > 0)
        output_warning("passed over %s%s, for want of a column \"%s\"", json_string_value(json_array_get(skipped, 0)),
                       json_array_size(skipped) > 1 ? " and others" : "", operand(invocation, 1));

    json_object_foreach(matches, doid, has_column) {
        if (status == SHORE_OK && json_is_true(has_column))
            status = apply_to(invocation, doid, &progress);
    }
    if (status == SHORE_OK)
        status = output_report(invocation, json_pack("{sO sO}", "results", done, "skipped", skipped));
    return status == SHORE_OK && json_array_size(failed) > 0 ? report_failures(&progress) : status;
}

static shore_status run(struct invocation *invocation)
{
    const char *placeholder = strstr(operand(invocation, 2), PLACEHOLDER);
    json_auto_t *matches = json_object();

    if (!flag_value(invocation, "process") && !flag_value(invocation, "recipe"))
        return misused(invocation, "apply needs --process or --recipe; `shore recipes` lists those");
    if (placeholder && strstr(placeholder + 1, PLACEHOLDER))
        return misused(invocation, "TO_DOID can have " PLACEHOLDER " only once");

    shore_status status = matches ? flags_add_recipe(invocation) : fail_memory();
    if (status == SHORE_OK)
        status = chosen_store_open(invocation, STORE_EXISTING);
    if (status == SHORE_OK)
        status = matches_find(invocation, operand(invocation, 0), operand(invocation, 1), matches);
    if (status == SHORE_OK && json_object_size(matches) == 0)
        return fail(SHORE_NOT_FOUND, "no object matches \"%s\"", operand(invocation, 0));
    return status == SHORE_OK ? apply_to_all(invocation, matches) : status;
}

const struct command apply_command = {
    .name = "apply",
    .operands = "PATTERN COLUMN TO_DOID [TO_COLUMN]",
    .fewest_operands = 3,
    .most_operands = 4,
    .summary = "run steps or a recipe on many objects",
    .description = "Runs steps on COLUMN of every object that matches PATTERN, and stores each result with its\n"
                   "coordinates. In PATTERN, which must be quoted, * matches within one part of a doid, and ** any\n"
                   "number of parts. In TO_DOID, {} stands for the object's doid; without it, that is appended. It\n"
                   "goes on after a failure, and then exits with 1.",
    .flags = (const struct flag[]){{FLAG_PROCESS, parse_steps},
                                   FLAGS_OF_RECIPE,
                                   {FLAG_WHERE},
                                   {FLAG_AS_OF},
                                   {FLAG_OVERWRITE},
                                   {"dry-run", NULL, "only list the objects and their targets"},
                                   {FLAG_BACKEND},
                                   FLAGS_OF_TARGET,
                                   {FLAG_ACK},
                                   {0}},
    .run = run,
};
