/* Tells whether a column that an object has already can stand in for a coordinate of another. */
#ifndef SHORE_ADOPTION_LIKENESS_H
#define SHORE_ADOPTION_LIKENESS_H

#include <shore/builtin/services.h>

/* They are equal if they have the same cells with the same meaning, and `present` has these `dimensions` wherever it
 * has any. One with cells that were never written equals nothing. */
shore_status likeness_compare(const shore_core *core, const shore_source *own, const shore_source *present,
                              json_t *dimensions, bool *equal);

#endif
