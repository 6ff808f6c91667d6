/* Answers a query for a column's statistics. */
#ifndef SHORE_PROCESSOR_DESCRIBE_H
#define SHORE_PROCESSOR_DESCRIBE_H

#include <shore/builtin/services.h>

/* SHORE_MISMATCH for strings and bytes. */
shore_status require_numbers(const shore_host *host, const shore_layout *layout);

/* As a processor's `describe`. */
shore_status describe_view(void *instance, shore_task *task, const shore_view *view, const shore_row_set *chosen);

#endif
