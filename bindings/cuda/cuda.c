/* Puts and gets with the cells in the memory of an NVIDIA GPU. */
#include "shore_cuda.h"

#include <cuda.h>
#include <stdbool.h>
#include <stdlib.h>

#include "../device_cells.h"

static shore_status checked(CUresult result, const char *call)
{
    const char *text = NULL;

    if (result == CUDA_SUCCESS)
        return SHORE_OK;
    cuGetErrorString(result, &text);
    return shore_fail(result == CUDA_ERROR_INVALID_VALUE ? SHORE_INVALID : SHORE_IO,
                      "%s: CUDA cannot copy the cells: %s (%d)", call, text ? text : "unknown error", result);
}

/* The calling thread need have no context: the pointer's own is current meanwhile. Memory from a pool has none. */
static CUresult copy(CUdeviceptr device, void *host, size_t size, CUstream stream, bool to_device)
{
    CUcontext context = NULL;

    CUresult result = cuPointerGetAttribute((void *)&context, CU_POINTER_ATTRIBUTE_CONTEXT, device);
    if (result == CUDA_SUCCESS && context)
        result = cuCtxPushCurrent(context);
    if (result != CUDA_SUCCESS)
        return result;

    result = to_device ? cuMemcpyHtoDAsync(device, host, size, stream) : cuMemcpyDtoHAsync(host, device, size, stream);
    if (result == CUDA_SUCCESS)
        result = cuStreamSynchronize(stream);
    if (context)
        cuCtxPopCurrent(&context);
    return result;
}

shore_status shore_cuda_put(shore_t *store, const shore_ref *at, const shore_cells *cells, const void *device,
                            CUstream stream, uint64_t *first_row, const char *options)
{
    shore_status status = check_device_put(cells);
    if (status != SHORE_OK || cells->size == 0)
        return status == SHORE_OK ? shore_put(store, at, cells, first_row, options) : status;

    shore_cells staged = *cells;
    staged.data = malloc(cells->size);
    if (!staged.data)
        return shore_fail(SHORE_NO_MEMORY, "put: out of memory");
    status = checked(copy((CUdeviceptr)device, staged.data, staged.size, stream, false), "put");
    if (status == SHORE_OK)
        status = shore_put(store, at, &staged, first_row, options);
    free(staged.data);
    return status;
}

shore_status shore_cuda_get(shore_t *store, const shore_ref *at, shore_cells *cells, void *device, CUstream stream,
                            const char *options)
{
    shore_ref rows;

    shore_status status = prepare_device_get(store, at, cells, cells ? cells->capacity : 0, options, &rows);
    if (status != SHORE_OK || !cells || cells->size == 0)
        return status;

    void *staged = malloc(cells->size);
    if (!staged)
        return shore_fail(SHORE_NO_MEMORY, "get: out of memory");
    status = finish_device_get(store, &rows, cells, staged, options);
    if (status == SHORE_OK)
        status = checked(copy((CUdeviceptr)device, staged, cells->size, stream, true), "get");
    free(staged);
    return status;
}
