/* Frees space: that of extents which nothing needs any more, and what writers left that was never committed. */
#include <sys/param.h>

#include "round.h"

/* No file system frees less. */
#define LEAST_GAP SHORE_KIB(4)

static bool continues(const shore_location *range, const shore_location *next)
{
    return next->locator.writer == range->locator.writer && next->locator.file == range->locator.file &&
           next->locator.offset == range->locator.offset + range->locator.size;
}

/* Neighbours go together, since small extents share their blocks. */
static shore_status remove_garbage(struct round *round, const shore_location *garbage, size_t count)
{
    shore_backend_traits traits;
    size_t done = 0;

    shore_status status = round->core->describe_backend(round->core, garbage->backend, &traits);

    /* A server takes a round trip for each, so a round may end halfway. */
    for (size_t i = 0; status == SHORE_OK && i < count && (i == 0 || traits.packs || !round_is_over(round)); done = i) {
        shore_location range = garbage[i++];
        while (i < count && continues(&range, &garbage[i]))
            range.locator.size += garbage[i++].locator.size;

        status = round->core->remove(round->core, range.backend, &range.locator);
        round->freed_bytes += status == SHORE_OK ? range.locator.size : 0;
    }

    /* Files with many extents may now be empty, or have gaps that only together fill whole blocks. */
    return status == SHORE_OK ? round->catalog->forget_garbage(round->instance, garbage, done, traits.packs) : status;
}

static shore_status collect_in(struct round *round, const char *backend)
{
    for (;;) {
        SHORE_SCRATCH(scratch, round->task);
        shore_location *garbage;
        size_t count;
        bool more;

        shore_status status =
            round->catalog->garbage(round->instance, &scratch.arena, backend, &garbage, &count, &more);
        if (status == SHORE_OK && count > 0)
            status = remove_garbage(round, garbage, count);
        if (status != SHORE_OK || !more)
            return status;

        /* The rest is pinned by a reader, or there is no time for it. */
        if (count == 0 || round_is_over(round)) {
            round->task->urgency = SHORE_MAINTAIN_SOON;
            return SHORE_OK;
        }
    }
}

static shore_status sweep_file(struct round *round, const shore_location *file)
{
    SHORE_SCRATCH(scratch, round->task);
    shore_locator gap = file->locator;
    shore_locator *ranges;
    size_t count;

    shore_status status = round->catalog->file_ranges(round->instance, &scratch.arena, file, &ranges, &count);
    if (status != SHORE_OK)
        return status == SHORE_BUSY ? SHORE_OK : status;

    for (size_t i = 0; status == SHORE_OK && i < count; i++) {
        gap.size = MAX(ranges[i].offset, gap.offset) - gap.offset;
        if (gap.size >= LEAST_GAP)
            status = round->core->remove(round->core, file->backend, &gap);
        gap.offset = MAX(gap.offset, ranges[i].offset + ranges[i].size);
    }
    if (file->locator.size != SHORE_TO_END && count > 0)
        return status;
    gap.size = file->locator.size;
    return status == SHORE_OK ? round->core->remove(round->core, file->backend, &gap) : status;
}

static int compare_writers(const void *one, const void *other)
{
    uint64_t first = *(const uint64_t *)one;
    uint64_t second = *(const uint64_t *)other;

    return (first > second) - (first < second);
}

static shore_status sweep_in(struct round *round, const char *backend)
{
    SHORE_SCRATCH(scratch, round->task);
    shore_location *files = NULL;
    size_t file_count = 0;
    uint64_t *writers;
    size_t count;

    shore_status status = round->catalog->untidy_writers(round->instance, &scratch.arena, backend, &writers, &count);
    if (status == SHORE_OK && (count > 0 || round->thorough))
        status = round->core->list_files(round->core, &scratch.arena, backend, &files, &file_count);

    for (size_t i = 0; status == SHORE_OK && i < file_count; i++) {
        if (round->thorough || bsearch(&files[i].locator.writer, writers, count, sizeof *writers, compare_writers))
            status = sweep_file(round, &files[i]);
    }
    return status == SHORE_OK && count > 0 ? round->catalog->forget_writers(round->instance, writers, count) : status;
}

static shore_status for_each_backend(struct round *round, shore_status (*step)(struct round *, const char *backend))
{
    SHORE_SCRATCH(scratch, round->task);
    const char **backends;
    size_t count;

    shore_status status = round->catalog->list_backends(round->instance, &scratch.arena, &backends, &count);
    for (size_t i = 0; status == SHORE_OK && i < count; i++) {
        shore_backend_traits traits;

        if (round_may_use(round, backends[i]) &&
            round->core->describe_backend(round->core, backends[i], &traits) == SHORE_OK &&
            (traits.kind == SHORE_BACKEND_REMOTE) == round->on_servers)
            round_defer(round, step(round, backends[i]));
    }
    return status;
}

shore_status collect(struct round *round)
{
    return for_each_backend(round, collect_in);
}

shore_status sweep(struct round *round)
{
    return for_each_backend(round, sweep_in);
}
