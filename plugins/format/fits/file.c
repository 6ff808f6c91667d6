/* Reaches a FITS file: through CFITSIO, and by offset for data that is stored as plain numbers. */
#include "file.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "../../common/read_fully.h"

/* CFITSIO would read a meaning into some names, and try others with ".gz" added. */
shore_status file_open(struct file *file, int mode)
{
    char path[32];
    int error = 0;

    snprintf(path, sizeof path, "/proc/self/fd/%d", file->descriptor);
    fits_clear_errmsg();
    if (fits_open_diskfile(&file->fits, path, mode, &error) == END_OF_FILE || error == READ_ERROR)
        return file->host->fail(SHORE_DAMAGED, "it is truncated within its first header");
    return file_check(file, error, "read");
}

shore_status file_close(struct file *file)
{
    int error = 0;

    if (file->fits)
        fits_close_file(file->fits, &error);
    file->fits = NULL;
    return file_check(file, error, "close");
}

shore_status file_check(const struct file *file, int error, const char *action)
{
    char cause[FLEN_STATUS];
    char detail[FLEN_ERRMSG] = "";

    if (error <= 0)
        return SHORE_OK;
    fits_get_errstatus(error, cause);
    fits_read_errmsg(detail);
    return file->host->fail(SHORE_IO, "cannot %s HDU %d: %s%s%s", action, file->number, cause, *detail ? ": " : "",
                            detail);
}

shore_status file_out_of_memory(const struct file *file)
{
    return file->host->fail_errno(ENOMEM, "cannot hold HDU %d", file->number);
}

shore_status file_read(const struct file *file, uint64_t offset, void *data, size_t size)
{
    ssize_t got = read_fully(file->descriptor, data, size, offset);

    if (got < 0)
        return file->host->fail_errno(errno, "cannot read HDU %d", file->number);
    if ((size_t)got < size)
        return file->host->fail(SHORE_DAMAGED, "it is truncated within HDU %d", file->number);
    return SHORE_OK;
}

shore_status file_write(const struct file *file, uint64_t offset, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(file->descriptor, (const char *)data + done, size - done, (off_t)(offset + done));
        if (count < 0)
            return file->host->fail_errno(errno, "cannot write HDU %d", file->number);
        done += (size_t)count;
    }
    return SHORE_OK;
}
