/* Works out which placements show in a run of rows and a box, and what was never written. */
#ifndef SHORE_CORE_EXTENT_PLAN_H
#define SHORE_CORE_EXTENT_PLAN_H

#include <shore/builtin/services.h>

/* The plan lives in the arena, and points into the view. The box must have at least one element. */
shore_status plan_pieces(shore_arena *arena, const shore_view *view, shore_run run, const shore_range *box,
                         shore_plan *plan);

#endif
