/* Checks and sizes a put or a get whose cells are on a device, for OpenCL and CUDA alike. */
#ifndef SHORE_BINDINGS_DEVICE_CELLS_H
#define SHORE_BINDINGS_DEVICE_CELLS_H

#include <shore.h>

/* Fails unless the cells describe numbers or bools that are elsewhere. */
shore_status check_device_put(const shore_cells *cells);

/* Describes in `cells` what a get will give, and reads nothing. *rows is `at` with their number. SHORE_TOO_SMALL if
 * they take more than `room` bytes. */
shore_status prepare_device_get(shore_t *store, const shore_ref *at, shore_cells *cells, size_t room,
                                const char *options, shore_ref *rows);

/* Reads them into the host's memory, which has room. */
shore_status finish_device_get(shore_t *store, const shore_ref *rows, const shore_cells *cells, void *data,
                               const char *options);

#endif
