/* The cuda backend: extents in the memory of an NVIDIA GPU. Its state is the device's primary context, which is current
 * only during a call, so the program's own stays as it was. */
#include <cuda.h>

#include "../../common/device/holdings.h"

static shore_status checked(const shore_host *host, CUresult result, const char *action)
{
    const char *text = "unknown error";

    if (result == CUDA_SUCCESS)
        return SHORE_OK;
    cuGetErrorString(result, &text);
    return host->fail(result == CUDA_ERROR_OUT_OF_MEMORY ? SHORE_NO_SPACE : SHORE_IO, "CUDA cannot %s: %s (%d)", action,
                      text ? text : "unknown error", result);
}

static shore_status start(const shore_host *host, uint64_t number, void **state, char *name, size_t size,
                          uint64_t *memory)
{
    CUcontext context = NULL;
    CUdevice device = 0;
    size_t bytes = 0;

    CUresult result = cuInit(0);
    if (result == CUDA_SUCCESS)
        result = cuDeviceGet(&device, (int)number);
    if (result == CUDA_SUCCESS)
        result = cuDeviceGetName(name, (int)size, device);
    if (result == CUDA_SUCCESS)
        result = cuDeviceTotalMem(&bytes, device);
    if (result == CUDA_SUCCESS)
        result = cuDevicePrimaryCtxRetain(&context, device);
    *state = context;
    *memory = bytes;
    return checked(host, result, "use the device");
}

static shore_status store(const shore_host *host, void *state, const void *data, size_t size, void **buffer)
{
    CUdeviceptr address = 0;

    CUresult result = cuCtxPushCurrent(state);
    if (result != CUDA_SUCCESS)
        return checked(host, result, "use the device");

    result = cuMemAlloc(&address, size);
    memcpy((void *)buffer, &address, sizeof *buffer);
    if (result == CUDA_SUCCESS)
        result = cuMemcpyHtoD(address, data, size);
    cuCtxPopCurrent(&(CUcontext){0});
    return checked(host, result, "store cells");
}

static shore_status fetch(const shore_host *host, void *state, void *buffer, uint64_t offset, void *target, size_t size)
{
    CUresult result = cuCtxPushCurrent(state);
    if (result != CUDA_SUCCESS)
        return checked(host, result, "use the device");

    result = cuMemcpyDtoH(target, (CUdeviceptr)buffer + offset, size);
    cuCtxPopCurrent(&(CUcontext){0});
    return checked(host, result, "read cells");
}

static void discard(void *state, void *buffer)
{
    if (cuCtxPushCurrent(state) == CUDA_SUCCESS) {
        cuMemFree((CUdeviceptr)buffer);
        cuCtxPopCurrent(&(CUcontext){0});
    }
}

static shore_status cuda_open(const shore_host *host, json_t *config, void **instance)
{
    static const struct driver driver = {start, store, fetch, discard};

    return holdings_open(host, config, &driver, instance);
}

SHORE_EXPORT const shore_backend shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(backend, "cuda"), .open = cuda_open, .close = free},
    HOLDINGS_CALLBACKS,
};
