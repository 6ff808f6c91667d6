/* What libcasa_shorestman.so exports for `shore import` and `shore export` of casacore tables.
 *
 * `scratch` is an empty private directory, which the caller makes and removes. A failure leaves its message in `error`.
 */
#ifndef SHORE_CASACORE_CONVERSION_H
#define SHORE_CASACORE_CONVERSION_H

#include <shore.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CONVERSION_LIBRARY "libcasa_shorestman.so"

/* Writes the table as the handle's draft `doid`, which the caller publishes. *columns counts those of subtables too. */
__attribute__((visibility("default"))) shore_status shore_casacore_import(shore_t *store, const char *directory,
                                                                          const char *doid, const char *scratch,
                                                                          size_t *columns, char *error,
                                                                          size_t error_size);

/* Creates `directory`, which does not exist, as a table on stock storage. `options` is JSON for every read. */
__attribute__((visibility("default"))) shore_status shore_casacore_export(shore_t *store, const char *doid,
                                                                          const char *options, const char *directory,
                                                                          const char *scratch, char *error,
                                                                          size_t error_size);

#ifdef __cplusplus
}
#endif

#endif
