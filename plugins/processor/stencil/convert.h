/* Gives a source the datatype in which a function takes it. */
#ifndef SHORE_STENCIL_CONVERT_H
#define SHORE_STENCIL_CONVERT_H

#include <shore/builtin/services.h>

/* Floats are made of the values of any real numbers, as values.h has them. Integers are made of narrower ones as they
 * are stored. With a datatype of 0, only what is coded changes. Anything else is SHORE_MISMATCH. */
shore_status convert_source(shore_task *task, shore_datatype datatype, const shore_source **source);

#endif
