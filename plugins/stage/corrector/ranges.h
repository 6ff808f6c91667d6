/* Reads the option `ranges`, which is a list of pairs or, more compactly, their numbers in one string. */
#ifndef SHORE_CORRECTOR_RANGES_H
#define SHORE_CORRECTOR_RANGES_H

#include <shore/builtin/services.h>

/* Sets the request's `ranges` and `range_count`. */
shore_status read_ranges(shore_task *task, shore_request *request);

#endif
