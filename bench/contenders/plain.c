/* One pwrite or pread for each row: what the file system gives with no format and no checksums. */
#include "contender.h"
#include "instruments.h"

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct contender {
    int fd;
    size_t row_size;
};

const bool contender_syncs = false;

struct contender *contender_open(const struct table *table, bool writing)
{
    struct contender *contender = allocate_resident(sizeof *contender);
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/table", table->directory);
    contender->row_size = table->row_size;
    contender->fd = open(path, (writing ? O_WRONLY | O_CREAT : O_RDONLY) | O_CLOEXEC, 0666);
    if (contender->fd < 0)
        err(EXIT_FAILURE, "open %s", path);
    return contender;
}

void contender_put(struct contender *contender, uint64_t row, const void *cell)
{
    size_t size = contender->row_size;

    if (pwrite(contender->fd, cell, size, (off_t)(row * size)) != (ssize_t)size)
        err(EXIT_FAILURE, "pwrite");
}

void contender_get(struct contender *contender, uint64_t row, void *cell)
{
    size_t size = contender->row_size;

    if (pread(contender->fd, cell, size, (off_t)(row * size)) != (ssize_t)size)
        err(EXIT_FAILURE, "pread");
}

void contender_flush(struct contender *contender)
{
    (void)contender;
}

void contender_close(struct contender *contender)
{
    if (close(contender->fd) != 0)
        err(EXIT_FAILURE, "close");
    free(contender);
}
