/* Tests the CUDA binding on the first GPU. Usage: test_cuda URL */
#include <cuda.h>
#include <shore_cuda.h>
#include <stdlib.h>

#include "device.h"

static CUdeviceptr buffer;

static void *pointer_at(size_t offset)
{
    return (void *)(buffer + offset); // NOLINT(performance-no-int-to-ptr): as cudaMalloc gives it
}

void device_write(const void *bytes)
{
    assert_int_equal(cuMemcpyHtoD(buffer, bytes, DEVICE_BYTES), CUDA_SUCCESS);
}

void device_read(void *bytes)
{
    assert_int_equal(cuMemcpyDtoH(bytes, buffer, DEVICE_BYTES), CUDA_SUCCESS);
}

shore_status device_put(shore_t *store, const shore_ref *at, const shore_cells *cells, size_t offset,
                        uint64_t *first_row)
{
    return shore_cuda_put(store, at, cells, pointer_at(offset), NULL, first_row, NULL);
}

shore_status device_get(shore_t *store, const shore_ref *at, shore_cells *cells, size_t offset, const char *options)
{
    return shore_cuda_get(store, at, cells, pointer_at(offset), NULL, options);
}

int main(int count, char **arguments)
{
    CUcontext context;
    CUdevice device;

    if (count != 2 || cuInit(0) != CUDA_SUCCESS || cuDeviceGet(&device, 0) != CUDA_SUCCESS ||
        cuDevicePrimaryCtxRetain(&context, device) != CUDA_SUCCESS || cuCtxSetCurrent(context) != CUDA_SUCCESS ||
        cuMemAlloc(&buffer, DEVICE_BYTES) != CUDA_SUCCESS)
        return EXIT_FAILURE;
    return run_device_tests(arguments[1]);
}
