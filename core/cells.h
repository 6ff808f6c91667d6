/* Checks and allocates the buffers of a shore_cells. */
#ifndef SHORE_CORE_CELLS_H
#define SHORE_CORE_CELLS_H

#include <shore/extent.h>

#define HUGE_PAGE SHORE_MIB(2)

/* The elements in all of cells->shape, which must have been checked. */
uint64_t cells_per_row(const shore_cells *cells);

/* Whether the layout is valid, and fits `size` as far as that can be told without the buffers. */
shore_status cells_check_description(const shore_cells *cells, uint64_t rows);

/* Whether the layout is valid, and `rows` such cells are exactly what the buffers hold. */
shore_status cells_check(const shore_cells *cells, uint64_t rows);

/* Sets the size of a get's result, and finds room for it: the caller's buffer, or a new one. */
shore_status cells_reserve(shore_cells *cells, uint64_t size);

/* After a failed get: frees what it has allocated. `own_buffer` is what the caller gave as `data`. */
void cells_abandon(shore_cells *cells, void *own_buffer);

/* Memory for bulk data, to be freed with free. NULL, with the error message set, if there is none. */
void *cells_allocate(uint64_t size);

#endif
