/* Finds the rows of a tiled column that came in so few at a time that their tiles are far from their shape. */
#ifndef SHORE_MAINTENANCE_STUNTED_H
#define SHORE_MAINTENANCE_STUNTED_H

#include <shore/stage.h>

/* Lists, in order, the runs of them that are worth making again. Only placements that start in `own` count. */
shore_status stunted_list(const shore_host *host, shore_arena *arena, const shore_plan *plan, shore_run own,
                          shore_run **runs, size_t *count);

#endif
