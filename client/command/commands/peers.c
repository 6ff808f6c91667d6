/* `shore peers`: lists the daemons of a cluster, and takes them off the list. */
#include "chosen_store.h"
#include "output.h"
#include "peer_table.h"

#define OPERANDS "[leave | forget PEER]"

static shore_status run(struct invocation *invocation)
{
    const char *action = operand(invocation, 0);
    json_auto_t *report = NULL;

    if (action && strcmp(action, invocation->operand_count == 1 ? "leave" : "forget") != 0)
        return misused(invocation, "peers takes " OPERANDS);

    shore_status status = chosen_store_open(invocation, STORE_EXISTING);
    if (status != SHORE_OK || !action)
        return status == SHORE_OK ? peer_table_show(invocation) : status;

    status =
        library_manage(invocation->store, action, NULL, &report, json_pack("{ss*}", "peer", operand(invocation, 1)));
    return status == SHORE_OK ? output_report(invocation, json_incref(report)) : status;
}

const struct command peers_command = {
    .name = "peers",
    .operands = OPERANDS,
    .most_operands = 2,
    .summary = "list a daemon's peers, have it leave, or forget one",
    .description = "Lists the daemons in the cluster of the one at --url, and exits with 1 if any is silent.\n"
                   "leave has that daemon give all its objects to its peers, and stop.\n"
                   "forget takes a daemon that is gone for good off the list, by its id or URL. Its objects then\n"
                   "count as deleted, and their names can be taken again.",
    .run = run,
};
