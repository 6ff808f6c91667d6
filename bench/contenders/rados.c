/* librados: an object for each block. While buffered rows are gathered, the last two blocks are on their way. */
#include <err.h>
#include <rados/librados.h>
#include <stdlib.h>
#include <string.h>

#include "blocks.h"

enum {
    DEPTH = 2
};

static rados_t cluster;
static rados_ioctx_t pool;
static rados_completion_t writes[DEPTH];
static unsigned started;
static bool buffered;

static int check(int result)
{
    if (result < 0)
        errx(EXIT_FAILURE, "librados: %s", strerror(-result));
    return result;
}

void blocks_connect(const struct table *table)
{
    buffered = table->buffered;
    check(rados_create(&cluster, NULL));
    check(rados_conf_read_file(cluster, table->url));
    check(rados_connect(cluster));
    check(rados_ioctx_create(cluster, "shore", &pool));
}

static void finish(rados_completion_t *write)
{
    if (!*write)
        return;
    rados_aio_wait_for_complete(*write);
    check(rados_aio_get_return_value(*write));
    rados_aio_release(*write);
    *write = NULL;
}

void blocks_write(const char *name, const void *data, size_t size)
{
    rados_completion_t *write = &writes[started++ % DEPTH];

    finish(write);
    check(rados_aio_create_completion2(NULL, NULL, write));
    check(rados_aio_write_full(pool, name, *write, data, size));
    if (!buffered)
        finish(write);
}

void blocks_read(const char *name, void *data, size_t size)
{
    check(rados_read(pool, name, data, size, 0));
}

void blocks_disconnect(void)
{
    for (unsigned i = 0; i < DEPTH; i++)
        finish(&writes[i]);
    rados_ioctx_destroy(pool);
    rados_shutdown(cluster);
}
