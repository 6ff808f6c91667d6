/* Puts and gets with the cells in an OpenCL buffer. Link with `pkg-config shore-opencl`.
 *
 * The buffer is mapped, so SHORE adds no copy to what the driver makes. Both calls take effect after the commands that
 * are in an in-order queue, and are complete when they return. They take numbers and bools, and `cells->data` is NULL.
 * In all else they are shore_put and shore_get.
 */
#ifndef SHORE_OPENCL_H
#define SHORE_OPENCL_H

#include <CL/cl.h>
#include <shore.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The cells are the cells->size bytes from `offset`. */
shore_status shore_opencl_put(shore_t *store, const shore_ref *at, const shore_cells *cells, cl_command_queue queue,
                              cl_mem buffer, size_t offset, uint64_t *first_row, const char *options);

/* The cells go to `offset`, where cells->capacity bytes are free or, if that is 0, the rest of the buffer. Bytes after
 * the cells stay as they were. */
shore_status shore_opencl_get(shore_t *store, const shore_ref *at, shore_cells *cells, cl_command_queue queue,
                              cl_mem buffer, size_t offset, const char *options);

#ifdef __cplusplus
}
#endif

#endif
