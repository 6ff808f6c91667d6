/* Has the rows of a spread source made at their fragments' daemons. */
#ifndef SHORE_CORE_SOURCE_GATHER_H
#define SHORE_CORE_SOURCE_GATHER_H

#include <shore/builtin/services.h>

/* As shore_core's `rows_in_fragment` and `gather`. */
shore_status gather_find_rows(shore_task *task, const shore_source *source, uint32_t fragment,
                              const shore_row_set **rows);
shore_status gather_source(shore_task *task, const shore_source **source);

#endif
