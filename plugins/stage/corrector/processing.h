/* Checks the options that choose rows or name steps, as far as that takes no processor. */
#ifndef SHORE_CORRECTOR_PROCESSING_H
#define SHORE_CORRECTOR_PROCESSING_H

#include <shore/builtin/services.h>

/* Sets the request's `level` and `reworked`. Its name has been read. */
shore_status read_processing(shore_task *task, shore_request *request);

#endif
