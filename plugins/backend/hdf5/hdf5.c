/* The hdf5 backend: each segment is an HDF5 file with one typed dataset, which extents of one layout fill row by row.
 *
 * A kill can ruin any HDF5 file whose metadata is being changed. So the dataset has its final size from the start, as a
 * hole, and cells are written straight into it.
 */
#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "../../common/segments/appender.h"
#include "files.h"
#include "publish.h"

/* Each segment has room for so many times what the last one took, so that few are needed and none is mostly empty. */
#define GROWTH 8
#define LEAST_CAPACITY SHORE_MIB(1)

struct dataset {
    struct appender appender; /* first */
    shore_layout layout;
};

static shore_status create(struct segment *segment, const shore_payload *payload, uint64_t earlier)
{
    struct dataset *dataset = (struct dataset *)segment;
    const struct directory *directory = segment->directory;
    uint64_t row_size = payload->size / payload->rows;
    uint64_t wanted = MIN(MAX(GROWTH * MAX(earlier, payload->size), LEAST_CAPACITY), FULL_SEGMENT);
    uint64_t rows = MIN(MAX(wanted, payload->size), appender_limit(directory)) / row_size;
    char path[PATH_MAX + sizeof(segment_name)];

    /* The library is not to meet a full disk, after which it cannot close the file. */
    if (rows < payload->rows || directory_room(directory) < payload->size)
        return directory_fail(directory, rows < payload->rows ? EFBIG : ENOSPC, "create", &segment->name);

    dataset->layout = payload->layout;
    shore_status status = appender_create(&dataset->appender, rows * row_size);
    if (status != SHORE_OK)
        return status;

    snprintf(path, sizeof path, "%s/%s", directory->path, name_segment(directory, &segment->name).text);
    status = files_format_segment(directory->host, path, rows, &payload->layout);
    if (status != SHORE_OK)
        close(dataset->appender.file);
    return status;
}

static bool suits(const struct segment *segment, const shore_payload *payload)
{
    return shore_same_layout(&((const struct dataset *)segment)->layout, &payload->layout);
}

static bool has_room(const struct segment *segment, const shore_payload *payload)
{
    return segment->used + payload->size <= ((const struct appender *)segment)->capacity;
}

static shore_status append(struct segment *segment, const shore_payload *payload, shore_locator *locator)
{
    struct appender *appender = (struct appender *)segment;
    uint64_t end = segment->used + payload->size;

    locator->offset = segment->used;
    shore_status status = appender_allocate(appender, end);
    if (status == SHORE_OK)
        status = appender_write_payload(appender, payload, locator->offset);
    return status == SHORE_OK ? appender_finish(appender, end, payload->durable) : status;
}

static const struct segment_kind hdf5_segments = {
    .form = {".h5", "", HEADER_SIZE, .keeps_length = true},
    .size = sizeof(struct dataset),
    .create = create,
    .suits = suits,
    .has_room = has_room,
    .append = append,
    .close = appender_close,
};

static shore_status hdf5_open(const shore_host *host, json_t *config, void **instance)
{
    return segments_open(host, config, &hdf5_segments, instance);
}

static shore_status hdf5_publish(void *instance, const char *name, const shore_mapped_column *columns, size_t count,
                                 char *path, size_t size)
{
    return publish_columns(&((struct segments *)instance)->directory, name, columns, count, path, size);
}

SHORE_EXPORT const shore_backend shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(backend, "hdf5"), .open = hdf5_open, .close = segments_close},
    SEGMENT_CALLBACKS,
    .examine = segments_examine,
    .publish = hdf5_publish,
};
