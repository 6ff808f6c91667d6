/* Finds indices by a coordinate of strings, such as the names of stations or of statistics. */
#ifndef SHORE_SUBSET_NAMES_H
#define SHORE_SUBSET_NAMES_H

#include <shore/builtin/services.h>

/* From the first index with one name through the last with the other. Either may be NULL, for that end of the axis. */
shore_status names_choose(shore_task *task, const shore_source *coordinate, json_t *from, json_t *to,
                          shore_range *chosen);

#endif
