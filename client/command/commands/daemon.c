/* `shore daemon`: asks a daemon for its status, or has it reload or stop. */
#include "chosen_store.h"
#include "output.h"

#define OPERANDS "status | reload | stop"

static shore_status report_reload(const struct invocation *invocation, json_t *report)
{
    json_t *refused = json_object_get(report, "refused");
    const char *name;
    json_t *reason;

    shore_status status = output_report(invocation, json_incref(report));
    json_object_foreach(refused, name, reason)
        output_line(stderr, "shore: the workflow \"%s\" is refused: %s", name, json_string_value(reason));
    if (json_object_size(refused) > 0)
        return fail(SHORE_BAD_CONFIG, "the rest was reloaded; a workflow that is refused stays as it was");
    return status;
}

static shore_status run(struct invocation *invocation)
{
    const char *operation = operand(invocation, 0);
    bool reports = strcmp(operation, "status") == 0;
    bool reloads = strcmp(operation, "reload") == 0;
    json_auto_t *report = NULL;

    if (!reports && !reloads && strcmp(operation, "stop") != 0)
        return misused(invocation, "daemon takes " OPERANDS);

    shore_status status = chosen_store_open(invocation, STORE_EXISTING);
    if (status == SHORE_OK)
        status = library_manage(invocation->store, operation, NULL, &report, json_object());
    if (status != SHORE_OK)
        return status;
    if (reloads)
        return report_reload(invocation, report);
    return reports ? output_json(report) : output_report(invocation, json_incref(report));
}

const struct command daemon_command = {
    .name = "daemon",
    .operands = OPERANDS,
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "ask a daemon for its status, or have it reload or stop",
    .description = "Controls the daemon at --url, through its ipc:// socket or with an admin's key. status prints\n"
                   "JSON. reload reads the workflows and the clients' keys again, and exits with 1 if it refuses\n"
                   "any. stop returns when the daemon has begun to stop.",
    .run = run,
};
