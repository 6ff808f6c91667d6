/* What the elements of a source stand for, by its attributes and the CF conventions. */
#include "values.h"

#include <math.h>
#include <strings.h>
#include <sys/param.h>

#include "numbers.h"

/* So many elements are decoded at once, in the nearest cache. */
enum {
    BATCH = 1024
};

struct coding {
    shore_datatype stored; /* with `_Unsigned` applied */
    double scale;
    double offset;
    double least; /* of valid elements, as they are stored */
    double most;
    double *marks;
    size_t mark_count;
};

struct values {
    shore_source source; /* first */
    const shore_source *input;
    struct coding coding;
};

static bool is_packed(const struct coding *coding)
{
    return coding->scale != 1 || coding->offset != 0;
}

static bool is_bounded(const struct coding *coding)
{
    return coding->least > -INFINITY || coding->most < INFINITY;
}

static bool is_coded(const struct coding *coding, const shore_source *input)
{
    return is_packed(coding) || is_bounded(coding) || coding->mark_count > 0 ||
           coding->stored != input->layout.datatype;
}

SHORE_VECTORIZED static void mask_floats(const struct coding *coding, float *values, size_t count)
{
    float least = (float)coding->least;
    float most = (float)coding->most;

    for (size_t mark = 0; mark < coding->mark_count; mark++) {
        float missing = (float)coding->marks[mark];
        for (size_t i = 0; i < count; i++)
            values[i] = values[i] == missing ? NAN : values[i];
    }
    for (size_t i = 0; is_bounded(coding) && i < count; i++)
        values[i] = values[i] < least || values[i] > most ? NAN : values[i];
}

SHORE_VECTORIZED static void decode(const struct coding *coding, const void *elements, size_t count,
                                    double *restrict values)
{
    const struct coding own = *coding;
    enum kind kind = kind_of(own.stored);
    number numbers[BATCH];

    numbers_widen(own.stored, elements, count, numbers);
    for (size_t i = 0; i < count; i++)
        values[i] = number_real(kind, numbers[i]);
    for (size_t mark = 0; mark < own.mark_count; mark++) {
        double missing = own.marks[mark];
        for (size_t i = 0; i < count; i++)
            values[i] = values[i] == missing ? NAN : values[i];
    }
    for (size_t i = 0; (is_bounded(&own) || is_packed(&own)) && i < count; i++)
        values[i] = values[i] < own.least || values[i] > own.most ? NAN : values[i] * own.scale + own.offset;
}

/* The elements are read into the end of the result, and are decoded before that is overwritten. */
static shore_status read_values(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    const struct values *values = (const struct values *)source;
    size_t size = values->input->element_size;
    size_t count = cells->size / source->element_size;
    char *elements = (char *)cells->data + cells->size - count * size;

    shore_status status = shore_read_region(values->input, region, elements);
    for (size_t done = 0; status == SHORE_OK && done < count; done += BATCH) {
        double decoded[BATCH];
        size_t length = MIN(count - done, BATCH);

        if (cells->datatype == SHORE_FLOAT32) {
            mask_floats(&values->coding, (float *)cells->data + done, length);
            continue;
        }
        decode(&values->coding, elements + done * size, length, decoded);
        memcpy((double *)cells->data + done, decoded, length * sizeof *decoded);
    }
    return status;
}

/* An attribute may be a list, even of one number. One that is of float32 means the nearest of those. */
static double read_number(const shore_source *source, const char *key, size_t index, double otherwise)
{
    json_t *value = json_object_get(source->labels.attributes, key);
    json_t *type = json_object_get(json_object_get(source->labels.attribute_types, key), "datatype");

    value = json_is_array(value) ? json_array_get(value, index) : value;
    if (!json_is_number(value))
        return otherwise;
    return shore_datatype_named(json_string_value(type)) == SHORE_FLOAT32 ? (float)json_number_value(value)
                                                                          : json_number_value(value);
}

/* A limit is meant for the elements as they are stored, unless they are packed integers and it is a float. */
static double read_limit(const shore_source *input, const struct coding *coding, const char *key, size_t index,
                         double otherwise)
{
    json_t *attributes = input->labels.attributes;
    json_t *range = json_object_get(attributes, "valid_range");
    json_t *given = json_array_size(range) == 2 ? json_array_get(range, index) : json_object_get(attributes, key);
    double limit = read_number(input, json_array_size(range) == 2 ? "valid_range" : key,
                               json_array_size(range) == 2 ? index : 0, otherwise);

    if (coding->stored == SHORE_FLOAT32)
        return (float)limit;
    if (json_is_real(given) && kind_of(coding->stored) != KIND_REAL && is_packed(coding))
        return coding->scale > 0 ? round((limit - coding->offset) / coding->scale) : otherwise;
    if (coding->stored != input->layout.datatype && limit < 0 && isfinite(limit))
        return limit + ldexp(1, 8 * (int)input->element_size);
    return limit;
}

static shore_status read_marks(shore_task *task, const shore_source *input, struct coding *coding)
{
    const void *marks = NULL;
    size_t count = 0;

    shore_status status =
        task->core->find_marks(task->core, &(shore_writing){task->arena, .attributes = input->labels.attributes},
                               input->layout.datatype, &marks, &count);
    if (status == SHORE_OK && !(coding->marks = task->host->allocate(task->arena, count * sizeof *coding->marks)))
        return SHORE_NO_MEMORY;
    for (size_t i = 0; status == SHORE_OK && i < count; i++) {
        number mark;

        numbers_widen(coding->stored, (const char *)marks + i * input->element_size, 1, &mark);
        coding->marks[coding->mark_count] = number_real(kind_of(coding->stored), mark);
        coding->mark_count += !isnan(coding->marks[coding->mark_count]);
    }
    return status;
}

static shore_status read_coding(shore_task *task, const shore_source *input, struct coding *coding)
{
    shore_datatype datatype = input->layout.datatype;
    bool as_unsigned = is_signed_integer(datatype) && strcasecmp(attribute_text(input, "_Unsigned"), "true") == 0;

    /* Each unsigned datatype follows its signed one. */
    *coding = (struct coding){as_unsigned ? (shore_datatype)(datatype + 1) : datatype,
                              read_number(input, "scale_factor", 0, 1), read_number(input, "add_offset", 0, 0)};
    coding->least = read_limit(input, coding, "valid_min", 0, -INFINITY);
    coding->most = read_limit(input, coding, "valid_max", 1, INFINITY);
    return read_marks(task, input, coding);
}

static shore_status open_values(shore_task *task, bool always, const shore_source **source)
{
    const shore_source *input = *source;
    bool is_float = kind_of(input->layout.datatype) == KIND_REAL;
    struct values values = {*input, input};

    if (kind_of(input->layout.datatype) > KIND_REAL)
        return always ? task->host->fail(SHORE_MISMATCH, "it is for real numbers or bools, but the cells are %s",
                                         shore_name_layout(&input->layout).text)
                      : SHORE_OK;

    shore_status status = read_coding(task, input, &values.coding);
    if (status != SHORE_OK || (!is_coded(&values.coding, input) && (is_float || !always)))
        return status;

    values.source.read = read_values;
    values.source.parallel = false;
    if (input->layout.datatype != SHORE_FLOAT32 || is_packed(&values.coding))
        values.source.layout.datatype = SHORE_FLOAT64;
    values.source.element_size = shore_datatype_size(values.source.layout.datatype);
    status = values_label(task, &values.source);
    *source = task->host->duplicate(task->arena, &values, sizeof values);
    return *source ? status : SHORE_NO_MEMORY;
}

shore_status values_open(shore_task *task, const shore_source **source)
{
    return open_values(task, true, source);
}

shore_status values_open_if_coded(shore_task *task, const shore_source **source)
{
    return open_values(task, false, source);
}

/* Floats that were read into room for doubles. They are widened from the end, and set aside first. */
SHORE_VECTORIZED static void widen_in_place(double *values, size_t count)
{
    while (count > 0) {
        float singles[BATCH];
        size_t length = MIN(count, BATCH);

        count -= length;
        memcpy(singles, (const char *)values + count * sizeof *singles, length * sizeof *singles);
        for (size_t i = 0; i < length; i++)
            values[count + i] = singles[i];
    }
}

shore_status values_read(const shore_source *source, const shore_range *region, double *values)
{
    shore_status status = shore_read_region(source, region, values);

    if (status == SHORE_OK && source->layout.datatype == SHORE_FLOAT32)
        widen_in_place(values, shore_box_elements(region, 1 + source->layout.ndim));
    return status;
}

shore_status values_fetch(const shore_host *host, const shore_core *core, const shore_source *source,
                          const shore_range *region, double **values)
{
    size_t count = shore_box_elements(region, 1 + source->layout.ndim);

    *values = reallocarray(NULL, count + 1, sizeof **values);
    if (!*values)
        return host->fail(SHORE_NO_MEMORY, "out of memory");

    shore_cells cells = {.data = *values, .capacity = count * source->element_size};
    shore_status status = core->fetch(core, source, region, &cells);
    if (status == SHORE_OK && source->layout.datatype == SHORE_FLOAT32)
        widen_in_place(*values, count);
    return status;
}

shore_status values_load(shore_task *task, const shore_source *source, const double **values)
{
    shore_range whole[SHORE_COLUMN_AXES];
    double *loaded = NULL;

    shore_whole_region(source, whole);
    shore_status status = values_open(task, &source);
    if (status == SHORE_OK)
        status = values_fetch(task->host, task->core, source, whole, &loaded);
    *values = loaded;
    return task->host->defer(task->arena, free, loaded) == SHORE_OK ? status : SHORE_NO_MEMORY;
}

static json_t *copy_object(shore_task *task, json_t *object)
{
    return task->host->keep(task->arena, object ? shore_json_copy(object) : json_object());
}

shore_status attributes_detach(shore_task *task, shore_source *source)
{
    shore_labels *labels = &source->labels;

    labels->attributes = copy_object(task, labels->attributes);
    labels->attribute_types = copy_object(task, labels->attribute_types);
    return labels->attributes && labels->attribute_types ? SHORE_OK : SHORE_NO_MEMORY;
}

shore_status values_label(shore_task *task, shore_source *source)
{
    static const char *const keys[] = {"_FillValue", "missing_value", "scale_factor", "add_offset",   "_Unsigned",
                                       "valid_min",  "valid_max",     "valid_range",  "actual_range", "_shore_origin"};
    shore_labels *labels = &source->labels;
    bool had_marks =
        json_object_get(labels->attributes, "_FillValue") || json_object_get(labels->attributes, "missing_value");

    if (attributes_detach(task, source) != SHORE_OK)
        return SHORE_NO_MEMORY;
    for (size_t i = 0; i < SHORE_COUNT(keys); i++) {
        json_object_del(labels->attributes, keys[i]);
        json_object_del(labels->attribute_types, keys[i]);
    }
    if (!had_marks || kind_of(source->layout.datatype) != KIND_REAL)
        return SHORE_OK;

    /* Some readers of netCDF take NaN for missing only if they are told. */
    json_t *type = json_pack("{s:s, s:[]}", "datatype", shore_datatype_name(source->layout.datatype), "shape");
    int failed = json_object_set_new(labels->attribute_types, "_FillValue", type);
    failed |= json_object_set_new(labels->attributes, "_FillValue", json_string("NaN"));
    return failed ? shore_out_of_memory(task) : SHORE_OK;
}
