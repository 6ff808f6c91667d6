/* Moves a dataset's records, box by box, between a format plugin and one window for each of their fields. */
#ifndef SHORE_COMMAND_RECORDS_PUMP_H
#define SHORE_COMMAND_RECORDS_PUMP_H

#include "array/window.h"
#include "record.h"

struct pump {
    const shore_dataset *dataset;
    struct record *record;
    struct window *windows;
    shore_box_function *function; /* the plugin's reader or writer */
    void *context;
    /* Set when pump_in fails because a field of strings is not UTF-8. */
    struct field *not_text;
};

/* Whether the dataset is one box, so that pump_in makes one put for each field. */
bool pump_is_single(const struct pump *pump);

shore_status pump_in(struct pump *pump);
shore_status pump_out(struct pump *pump);

#endif
