/* Opens what a step names beside its input. */
#ifndef SHORE_CORE_SOURCE_OPERAND_H
#define SHORE_CORE_SOURCE_OPERAND_H

#include <shore/builtin/services.h>

/* As shore_core's `open_operand`. */
shore_status operand_open(shore_task *task, json_t *operand, const shore_source *input, const shore_source **source);

#endif
