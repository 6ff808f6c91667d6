/* What the format plugin `ms` and the storage manager agree on: how a casacore table is known, and what
 * libcasa_shorestman.so exports for `shore import` and `shore export`.
 *
 * `scratch` is an empty private directory, which the caller makes and removes. A failure leaves its message in `error`.
 */
#ifndef SHORE_CASACORE_H
#define SHORE_CASACORE_H

#include <shore/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The file with casacore's description, which every table's directory has. */
#define TABLE_DAT "table.dat"

/* The attribute that a table's object has: `files`, `subtables`, and the manager's own `managers`. */
#define TABLE_DESCRIPTION "_casacore_description"

#define CONVERSION_LIBRARY "libcasa_shorestman.so"

struct shore;

/* Writes the table as the handle's draft `doid`, which the caller publishes. *columns counts those of subtables too. */
__attribute__((visibility("default"))) shore_status shore_casacore_import(struct shore *store, const char *directory,
                                                                          const char *doid, const char *scratch,
                                                                          size_t *columns, char *error,
                                                                          size_t error_size);

/* Creates `directory`, which does not exist, as a table on stock storage. `options` is JSON for every read. */
__attribute__((visibility("default"))) shore_status shore_casacore_export(struct shore *store, const char *doid,
                                                                          const char *options, const char *directory,
                                                                          const char *scratch, char *error,
                                                                          size_t error_size);

#ifdef __cplusplus
}
#endif

#endif
