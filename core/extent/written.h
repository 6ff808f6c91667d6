/* Goes through what is written in a view, and passes over its gaps. */
#ifndef SHORE_CORE_EXTENT_WRITTEN_H
#define SHORE_CORE_EXTENT_WRITTEN_H

#include <shore/builtin/services.h>

/* As shore_core's `each_written`. */
shore_status written_each(const shore_view *view, const shore_range *box, shore_written_visitor *visit, void *context);

#endif
