/* Fits a column to the source whose coordinate it is. */
#ifndef SHORE_CORE_SOURCE_COORDINATE_H
#define SHORE_CORE_SOURCE_COORDINATE_H

#include <shore/builtin/services.h>

/* Each axis of *fitted is as long as the subject's of its name, or has one index. It is NULL if that cannot be. */
shore_status coordinate_fit(shore_task *task, const shore_source *subject, shore_source *coordinate,
                            const shore_source **fitted);

#endif
