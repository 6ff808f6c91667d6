/* Gathers rows into blocks, and serves rows from them. */
#include "blocks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "instruments.h"

enum {
    BLOCK_SIZE = 4 << 20
};

struct contender {
    const struct table *table;
    uint64_t block_rows;
    char *block;
    char name[24];
};

const bool contender_syncs = true;

struct contender *contender_open(const struct table *table, bool writing)
{
    struct contender *contender = allocate_resident(sizeof *contender);

    (void)writing;
    *contender = (struct contender){table, table->buffered ? BLOCK_SIZE / table->row_size : 1};
    contender->block = table->buffered ? allocate_resident(BLOCK_SIZE) : NULL;
    blocks_connect(table);
    return contender;
}

/* Names the row's block, and returns its size. */
static size_t find_block(struct contender *contender, uint64_t row)
{
    uint64_t first = row - row % contender->block_rows;

    snprintf(contender->name, sizeof contender->name, "%" PRIu64, first);
    return MIN(contender->block_rows, contender->table->rows - first) * contender->table->row_size;
}

void contender_put(struct contender *contender, uint64_t row, const void *cell)
{
    size_t size = contender->table->row_size;

    if (contender->block)
        memcpy(contender->block + row % contender->block_rows * size, cell, size);
    if ((row + 1) % contender->block_rows == 0 || row + 1 == contender->table->rows)
        blocks_write(contender->name, contender->block ? contender->block : cell, find_block(contender, row));
}

void contender_get(struct contender *contender, uint64_t row, void *cell)
{
    size_t size = contender->table->row_size;

    if (row % contender->block_rows == 0)
        blocks_read(contender->name, contender->block ? contender->block : cell, find_block(contender, row));
    if (contender->block)
        memcpy(cell, contender->block + row % contender->block_rows * size, size);
}

void contender_flush(struct contender *contender)
{
    (void)contender;
}

void contender_close(struct contender *contender)
{
    blocks_disconnect();
    free(contender->block);
    free(contender);
}
