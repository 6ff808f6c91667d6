/* What the elements of a source stand for, by its attributes and the CF conventions. */
#ifndef SHORE_PROCESSOR_VALUES_H
#define SHORE_PROCESSOR_VALUES_H

#include <shore/builtin/services.h>

/* Replaces a source of real numbers or bools by their values: unpacked, and NaN where they are missing. Those of
 * float32 that are not packed stay so, and all others are float64. SHORE_MISMATCH for any other source. */
shore_status values_open(shore_task *task, const shore_source **source);

/* The same, but a source stays as it is unless its attributes say that it is packed or may have missing values. */
shore_status values_open_if_coded(shore_task *task, const shore_source **source);

/* Reads a region of a source of float32 or float64 as doubles. */
shore_status values_read(const shore_source *source, const shore_range *region, double *values);

/* The same for one of any size, on all cores. The caller frees them, after a failure too. */
shore_status values_fetch(const shore_host *host, const shore_core *core, const shore_source *source,
                          const shore_range *region, double **values);

/* All values of a source as doubles, which last as long as the task. */
shore_status values_load(shore_task *task, const shore_source *source, const double **values);

/* Gives a source attributes of its own, which may then be changed. */
shore_status attributes_detach(shore_task *task, shore_source *source);

/* The same, without those that said how its input's elements were stored. Its datatype must be final. */
shore_status values_label(shore_task *task, shore_source *source);

/* An attribute that is text, or "". */
static inline const char *attribute_text(const shore_source *source, const char *key)
{
    const char *text = json_string_value(json_object_get(source->labels.attributes, key));

    return text ? text : "";
}

#endif
