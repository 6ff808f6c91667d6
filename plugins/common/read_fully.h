/* Reads a range of a file, however many calls that takes. */
#ifndef SHORE_COMMON_READ_FULLY_H
#define SHORE_COMMON_READ_FULLY_H

#include <errno.h>
#include <stdint.h>
#include <unistd.h>

/* As pread, but it gives less than `size` only at the end of the file. */
static inline ssize_t read_fully(int descriptor, void *buffer, size_t size, uint64_t offset)
{
    size_t done = 0;

    while (done < size) {
        ssize_t got = pread(descriptor, (char *)buffer + done, size - done, (off_t)(offset + done));
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        done += got > 0 ? (size_t)got : 0;
    }
    return (ssize_t)done;
}

#endif
