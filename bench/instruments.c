/* Measures time and memory, and warms the pages that a run is about to use. */
#include "instruments.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    SCRATCH_BLOCK_SIZE = 1 << 20
};

static double now(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Reads a size from /proc. getrusage will not do, because its peak includes that of the program before exec. */
static uint64_t status_bytes(const char *field)
{
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        err(EXIT_FAILURE, "/proc/self/status");

    char line[256];
    while (fgets(line, sizeof line, status)) {
        if (strncmp(line, field, strlen(field)) == 0) {
            fclose(status);
            return strtoull(line + strlen(field), NULL, 10) * 1024;
        }
    }
    errx(EXIT_FAILURE, "/proc/self/status has no %s", field);
}

void measurement_start(struct measurement *measurement)
{
    measurement->resident_at_start = status_bytes("VmRSS:");
    measurement->processor = now(CLOCK_PROCESS_CPUTIME_ID);
    measurement->start = now(CLOCK_MONOTONIC);
}

void measurement_stop(struct measurement *measurement)
{
    measurement->end = now(CLOCK_MONOTONIC);
    measurement->processor = now(CLOCK_PROCESS_CPUTIME_ID) - measurement->processor;

    uint64_t peak = status_bytes("VmHWM:");
    measurement->memory = peak > measurement->resident_at_start ? peak - measurement->resident_at_start : 0;
}

void measurement_print(const struct measurement *measurement, uint64_t bytes)
{
    printf("{\"seconds\": %.9f, \"processor\": %.9f, \"size\": %" PRIu64 ", \"memory\": %" PRIu64 "}\n",
           measurement->end - measurement->start, measurement->processor, bytes, measurement->memory);
}

void warm_memory(const char *directory, uint64_t size)
{
    static char block[SCRATCH_BLOCK_SIZE];

    if (size == 0)
        return;

    int scratch = open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (scratch < 0 || syncfs(scratch) != 0)
        err(EXIT_FAILURE, "scratch file in %s", directory);
    for (uint64_t written = 0; written < size; written += sizeof block)
        if (write(scratch, block, sizeof block) < 0)
            err(EXIT_FAILURE, "scratch file in %s", directory);
    close(scratch);
}

void *allocate_resident(size_t size)
{
    void *memory;

    if (posix_memalign(&memory, (size_t)sysconf(_SC_PAGESIZE), size) != 0)
        errx(EXIT_FAILURE, "no memory for %zu bytes", size);
    return memset(memory, 0, size);
}

uint64_t parse_count(const char *text)
{
    char *end;

    errno = 0;
    uint64_t count = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end || errno)
        errx(EXIT_FAILURE, "'%s' is not a count", text);
    return count;
}
