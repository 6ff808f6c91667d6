/* The source that a function makes, with an element for each of its input's. */
#ifndef SHORE_STENCIL_MAPPING_H
#define SHORE_STENCIL_MAPPING_H

#include "application.h"

shore_status mapping_open(shore_task *task, struct application *application, shore_source **output);

#endif
