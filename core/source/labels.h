/* Gives a source other labels. */
#ifndef SHORE_CORE_SOURCE_LABELS_H
#define SHORE_CORE_SOURCE_LABELS_H

#include <shore/builtin/services.h>

/* As shore_core's `relabel`. */
shore_source *labels_renew(shore_task *task, const shore_source *source);

#endif
