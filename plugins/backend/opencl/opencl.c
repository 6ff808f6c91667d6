/* The opencl backend: extents in the memory of an OpenCL device. */
#include "../../common/device/holdings.h"
#include "../../common/device/opencl_devices.h"

struct device {
    cl_context context;
    cl_command_queue queue;
};

static shore_status checked(const shore_host *host, cl_int code, const char *action)
{
    bool full = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES;

    if (code == CL_SUCCESS)
        return SHORE_OK;
    return host->fail(full ? SHORE_NO_SPACE : SHORE_IO, "OpenCL cannot %s: %s %d", action,
                      full ? "the device is full; error" : "error", code);
}

static shore_status start(const shore_host *host, uint64_t number, void **state, char *name, size_t size,
                          uint64_t *memory)
{
    struct device device = {0};
    cl_uint offered;
    cl_int code;

    cl_device_id id = opencl_find_device(number, &offered);
    if (!id)
        return host->fail(SHORE_IO, NO_OPENCL_DEVICE, (unsigned)number, offered);
    clGetDeviceInfo(id, CL_DEVICE_NAME, size, name, NULL);
    clGetDeviceInfo(id, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof *memory, memory, NULL);

    device.context = clCreateContext(NULL, 1, &id, NULL, NULL, &code);
    if (code == CL_SUCCESS)
        device.queue = clCreateCommandQueue(device.context, id, 0, &code);
    *state = code == CL_SUCCESS ? malloc(sizeof device) : NULL;
    if (*state) {
        memcpy(*state, &device, sizeof device);
        return SHORE_OK;
    }

    if (device.queue)
        clReleaseCommandQueue(device.queue);
    if (device.context)
        clReleaseContext(device.context);
    return checked(host, code == CL_SUCCESS ? CL_OUT_OF_HOST_MEMORY : code, "use the device");
}

/* A buffer that is created from the host's memory may stay there until a kernel needs it, so it is written instead. */
static shore_status store(const shore_host *host, void *state, const void *data, size_t size, void **buffer)
{
    const struct device *device = state;
    cl_int code;

    *buffer = clCreateBuffer(device->context, CL_MEM_READ_ONLY, size, NULL, &code);
    if (code == CL_SUCCESS)
        code = clEnqueueWriteBuffer(device->queue, *buffer, CL_TRUE, 0, size, data, 0, NULL, NULL);
    return checked(host, code, "store cells");
}

static shore_status fetch(const shore_host *host, void *state, void *buffer, uint64_t offset, void *target, size_t size)
{
    const struct device *device = state;

    return checked(host, clEnqueueReadBuffer(device->queue, buffer, CL_TRUE, offset, size, target, 0, NULL, NULL),
                   "read cells");
}

static void discard(void *state, void *buffer)
{
    (void)state;
    clReleaseMemObject(buffer);
}

static shore_status opencl_open(const shore_host *host, json_t *config, void **instance)
{
    static const struct driver driver = {start, store, fetch, discard};

    return holdings_open(host, config, &driver, instance);
}

SHORE_EXPORT const shore_backend shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(backend, "opencl"), .open = opencl_open, .close = free},
    HOLDINGS_CALLBACKS,
};
