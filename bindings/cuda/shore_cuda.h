/* Puts and gets with the cells in the memory of an NVIDIA GPU. Link with `pkg-config shore-cuda`.
 *
 * `device` is a pointer from cudaMalloc, or a CUdeviceptr. The cells pass through the host's memory, all at once. Both
 * calls take effect after the work in `stream`, a cudaStream_t or a CUstream or NULL, and are complete when they
 * return. They take numbers and bools, and `cells->data` is NULL. In all else they are shore_put and shore_get.
 */
#ifndef SHORE_CUDA_H
#define SHORE_CUDA_H

#include <shore.h>

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st;

/* The cells are the cells->size bytes at `device`. */
shore_status shore_cuda_put(shore_t *store, const shore_ref *at, const shore_cells *cells, const void *device,
                            struct CUstream_st *stream, uint64_t *first_row, const char *options);

/* cells->capacity bytes are free at `device`. */
shore_status shore_cuda_get(shore_t *store, const shore_ref *at, shore_cells *cells, void *device,
                            struct CUstream_st *stream, const char *options);

#ifdef __cplusplus
}
#endif

#endif
