/* The tests that every binding for a device must pass. A program supplies the device, with one buffer on it. */
#ifndef TESTS_DEVICE_H
#define TESTS_DEVICE_H

#include "fixture.h"

enum {
    DEVICE_BYTES = 4096
};

/* The buffer as the device's own library writes and reads it. */
void device_write(const void *bytes);
void device_read(void *bytes);

shore_status device_put(shore_t *store, const shore_ref *at, const shore_cells *cells, size_t offset,
                        uint64_t *first_row);
shore_status device_get(shore_t *store, const shore_ref *at, shore_cells *cells, size_t offset, const char *options);

/* Returns the number of tests that failed. */
int run_device_tests(const char *url);

#endif
