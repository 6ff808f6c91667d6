/* Gives a source the shape of another. */
#ifndef SHORE_CORE_SOURCE_ALIGN_H
#define SHORE_CORE_SOURCE_ALIGN_H

#include <shore/builtin/services.h>

/* As shore_core's `align`. */
shore_status align_source(shore_task *task, const shore_source *model, const shore_source **source);

#endif
