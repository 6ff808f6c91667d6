/* Puts and gets with the cells in an OpenCL buffer. */
#include "shore_opencl.h"

#include "../device_cells.h"

struct mapping {
    const char *call;
    cl_command_queue queue;
    cl_mem buffer;
    void *data;
};

static shore_status checked(const struct mapping *mapping, cl_int code, const char *action)
{
    if (code == CL_SUCCESS)
        return SHORE_OK;
    return shore_fail(code <= CL_INVALID_VALUE ? SHORE_INVALID : SHORE_IO, "%s: OpenCL cannot %s the buffer: error %d",
                      mapping->call, action, code);
}

/* Sets *room to the bytes from `offset` on, which must be at least `needed`. */
static shore_status measure(const struct mapping *mapping, size_t offset, size_t needed, size_t *room)
{
    size_t size = 0;

    shore_status status =
        checked(mapping, clGetMemObjectInfo(mapping->buffer, CL_MEM_SIZE, sizeof size, &size, NULL), "measure");
    if (status == SHORE_OK && (offset > size || needed > size - offset))
        return shore_fail(SHORE_INVALID, "%s: the buffer has %zu bytes, and so not %zu from byte %zu on", mapping->call,
                          size, needed, offset);
    *room = size - offset;
    return status;
}

static shore_status map(struct mapping *mapping, cl_map_flags flags, size_t offset, size_t size)
{
    cl_int code = CL_SUCCESS;

    if (size > 0)
        mapping->data =
            clEnqueueMapBuffer(mapping->queue, mapping->buffer, CL_TRUE, flags, offset, size, 0, NULL, NULL, &code);
    return checked(mapping, code, "map");
}

/* Returns `status`, unless that is SHORE_OK and this fails. */
static shore_status unmap(const struct mapping *mapping, shore_status status)
{
    cl_event done;

    if (!mapping->data)
        return status;
    cl_int code = clEnqueueUnmapMemObject(mapping->queue, mapping->buffer, mapping->data, 0, NULL, &done);
    if (code == CL_SUCCESS) {
        code = clWaitForEvents(1, &done);
        clReleaseEvent(done);
    }
    return status == SHORE_OK ? checked(mapping, code, "unmap") : status;
}

shore_status shore_opencl_put(shore_t *store, const shore_ref *at, const shore_cells *cells, cl_command_queue queue,
                              cl_mem buffer, size_t offset, uint64_t *first_row, const char *options)
{
    struct mapping mapping = {"put", queue, buffer};

    shore_status status = check_device_put(cells);
    if (status == SHORE_OK)
        status = measure(&mapping, offset, cells->size, &(size_t){0});
    if (status == SHORE_OK)
        status = map(&mapping, CL_MAP_READ, offset, cells->size);
    if (status != SHORE_OK)
        return status;

    shore_cells mapped = *cells;
    mapped.data = mapping.data;
    return unmap(&mapping, shore_put(store, at, &mapped, first_row, options));
}

shore_status shore_opencl_get(shore_t *store, const shore_ref *at, shore_cells *cells, cl_command_queue queue,
                              cl_mem buffer, size_t offset, const char *options)
{
    struct mapping mapping = {"get", queue, buffer};
    size_t capacity = cells ? cells->capacity : 0;
    size_t room = 0;
    shore_ref rows;

    /* With the size known, only that much is mapped, and the driver need not fetch what is to be replaced. */
    shore_status status = measure(&mapping, offset, capacity, &room);
    if (status == SHORE_OK)
        status = prepare_device_get(store, at, cells, capacity ? capacity : room, options, &rows);
    if (status != SHORE_OK || !cells || cells->size == 0)
        return status;

    status = map(&mapping, CL_MAP_WRITE_INVALIDATE_REGION, offset, cells->size);
    return status == SHORE_OK ? unmap(&mapping, finish_device_get(store, &rows, cells, mapping.data, options)) : status;
}
