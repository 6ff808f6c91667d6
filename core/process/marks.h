/* The values that stand for a missing one in a column, by the attributes of the CF conventions. */
#ifndef SHORE_CORE_PROCESS_MARKS_H
#define SHORE_CORE_PROCESS_MARKS_H

#include <shore/builtin/services.h>

/* As shore_core's `describe_missing` and `find_marks`. */
shore_status marks_describe(const shore_core *core, const shore_writing *writing, json_t *attributes);
shore_status marks_find(const shore_core *core, const shore_writing *writing, shore_datatype datatype,
                        const void **marks, size_t *count);

#endif
