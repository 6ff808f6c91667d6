/* Prints the values in a window, however many, for people or as JSON. */
#ifndef SHORE_COMMAND_ARRAY_PRINTER_H
#define SHORE_COMMAND_ARRAY_PRINTER_H

#include "window.h"

/* What the rows are called in print for people. */
struct row_labels {
    uint64_t first;
    uint64_t step;
    const uint64_t *listed; /* one for each row, in place of those; or NULL */
};

shore_status printer_run(const struct window *window, bool as_json, struct row_labels labels);

#endif
