/* Sets the HDF5 library up, and turns its identifiers and errors into scoped values and statuses. */
#ifndef SHORE_HDF5_LIBRARY_H
#define SHORE_HDF5_LIBRARY_H

#include <hdf5.h>

#include <shore/format.h>

/* Declares an identifier of any kind that is closed when it goes out of scope. */
#define AUTO_ID __attribute__((cleanup(library_release))) hid_t

/* The attribute that holds a name that HDF5 cannot have. */
#define NAME_ATTRIBUTE "_shore_name"
/* HDF5's own attribute for the names of a dataset's axes. */
#define LABELS_ATTRIBUTE "DIMENSION_LABELS"

/* Has this thread's failures noted for library_fail, and not printed. */
bool library_catch_failures(void);

void library_release(const hid_t *id);

/* Fails with "cannot ACTION OBJECT" and the cause of the first call that failed since library_forget_failure. */
shore_status library_fail(const shore_host *host, const char *action, const char *object);
bool library_has_failed(void);
void library_forget_failure(void);

/* A new property list with which the file can be opened. */
hid_t library_file_access(const shore_file *file);

/* Selects a box in a dataset's space, and returns a new space for its records in memory. */
hid_t library_select(hid_t space, const shore_box *box);

#endif
