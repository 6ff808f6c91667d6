/* SHORE with its defaults: only `ack` is set, as the workload asks. */
#include "check.h"
#include "contender.h"
#include "instruments.h"

#include <shore.h>
#include <stdlib.h>
#include <string.h>

#define DURABLE "{\"ack\": \"durable\"}"
#define BUFFERED "{\"ack\": \"buffered\"}"

struct contender {
    const struct table *table;
    shore_t *store;
    shore_cells cells;
};

const bool contender_syncs = true;

static const char *write_options(const struct table *table)
{
    if (table->sync == SYNC_EACH_PUT)
        return DURABLE;
    return table->buffered ? BUFFERED : NULL;
}

struct contender *contender_open(const struct table *table, bool writing)
{
    struct contender *contender = allocate_resident(sizeof *contender);

    contender->table = table;
    contender->cells = (shore_cells){
        .datatype = table->ndim ? SHORE_COMPLEX64 : SHORE_INT64,
        .ndim = table->ndim,
        .size = table->row_size,
        .capacity = table->row_size,
    };
    memcpy(contender->cells.shape, table->shape, sizeof table->shape);
    check(shore_open(&contender->store, table->url ? table->url : table->directory,
                     writing ? write_options(table) : NULL));
    return contender;
}

void contender_put(struct contender *contender, uint64_t row, const void *cell)
{
    contender->cells.data = (void *)cell;
    check(shore_put(contender->store, &(shore_ref){"table", "DATA", row, 1}, &contender->cells, NULL, NULL));
}

void contender_get(struct contender *contender, uint64_t row, void *cell)
{
    contender->cells.data = cell;
    check(shore_get(contender->store, &(shore_ref){"table", "DATA", row, 1}, &contender->cells, NULL));
}

void contender_flush(struct contender *contender)
{
    check(shore_flush(contender->store, NULL));
}

void contender_close(struct contender *contender)
{
    if (contender->table->sync == SYNC_AT_END)
        check(shore_flush(contender->store, DURABLE));
    check(shore_close(contender->store));
    free(contender);
}
