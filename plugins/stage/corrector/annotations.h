/* Checks what a put says about its column or object besides the cells: attributes, dimension names, provenance. */
#ifndef SHORE_CORRECTOR_ANNOTATIONS_H
#define SHORE_CORRECTOR_ANNOTATIONS_H

#include <shore/builtin/services.h>

shore_status check_annotations(shore_task *task);
shore_status check_provenance(shore_task *task);

#endif
