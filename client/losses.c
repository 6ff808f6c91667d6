/* The record of buffered puts that failed after they had been acknowledged. */
#include "losses.h"

#include <inttypes.h>

static void list_run(struct losses *losses, const struct batch *batch, shore_run run)
{
    size_t used = strlen(losses->list);
    size_t room = sizeof losses->list - used;
    char rows[64];

    if (batch->appending)
        snprintf(rows, sizeof rows, "%" PRIu64 " appended rows", run.rows);
    else
        snprintf(rows, sizeof rows, "rows %" PRIu64 " to %" PRIu64, run.row, run.row + run.rows - 1);

    int length = snprintf(losses->list + used, room, "%s%s of %s/%s", used ? ", " : "", rows, batch->stream->doid,
                          batch->stream->column);
    losses->truncated = (size_t)length >= room;
    if (losses->truncated)
        losses->list[used] = '\0';
}

void losses_add(struct losses *losses, const struct batch *batch, shore_status status)
{
    failure_keep(&losses->failure, status);
    losses->rows += batch->cells.rows;
    for (size_t i = 0; i < batch->run_count && !losses->truncated; i++)
        list_run(losses, batch, batch->runs[i]);
}

shore_status losses_raise(const struct losses *losses)
{
    if (losses->failure.status == SHORE_OK)
        return SHORE_OK;
    return fail(losses->failure.status, "%" PRIu64 " buffered rows were lost (%s%s): %s", losses->rows, losses->list,
                losses->truncated ? ", ..." : "", losses->failure.message);
}
