/* Lossy coding of floats within a tolerance.
 *
 * The first byte tells the form. An approximate tile goes on with the method's tolerance and then, for the real parts
 * and any imaginary ones: what the method wrote, a bool for each value that is exact, and those values.
 */
#include "lossy.h"

#include <float.h>
#include <math.h>

#include "zstd_packer.h"

enum form {
    FORM_EXACT,
    FORM_APPROXIMATE
};

/* So that the bound holds in whatever precision it is checked. */
#define MARGIN (1 - 1e-5)

/* The real or the imaginary parts of a tile. */
struct component {
    struct tape *tape;
    const shore_block *tile;
    shore_datatype datatype; /* float32 or float64 */
    size_t size;
    size_t stride; /* 2 in a complex tile */
    char *first;
    double tolerance; /* the method's */
    shore_block values;
    bool *exact;
    char *exceptions;
};

static bool is_complex(shore_datatype datatype)
{
    return datatype == SHORE_COMPLEX64 || datatype == SHORE_COMPLEX128;
}

static double load(const char *place, size_t size)
{
    float narrow;
    double wide;

    memcpy(size == sizeof narrow ? (void *)&narrow : (void *)&wide, place,
           size == sizeof narrow ? sizeof narrow : sizeof wide);
    return size == sizeof narrow ? narrow : wide;
}

static char *place_of(const struct component *component, size_t index)
{
    return component->first + index * component->stride * component->size;
}

/* A value as it will be read. */
static double narrowed(const struct component *component, double value)
{
    return component->size == sizeof(float) ? (float)value : value;
}

static bool is_marked(const struct component *component, const shore_setting *setting, double value)
{
    for (size_t i = 0; i < setting->mark_count * component->stride; i++) {
        if (value == load((const char *)setting->marks + i * component->size, component->size))
            return true;
    }
    return false;
}

/* A complex number with one such part is kept whole. */
static bool is_finite_at(const struct component *component, size_t index)
{
    const char *element = (const char *)component->tile->data + index * component->stride * component->size;

    return isfinite(load(element, component->size)) &&
           isfinite(load(element + (component->stride - 1) * component->size, component->size));
}

/* A value that is kept exactly takes that of its neighbour, which costs the method least. */
static void load_ordinary(const struct component *component, const shore_setting *setting)
{
    double *values = component->values.data;
    size_t count = component->values.count;
    size_t first = count;

    for (size_t i = 0; i < count; i++) {
        double value = load(place_of(component, i), component->size);

        component->exact[i] = !is_finite_at(component, i) || value == 0 || is_marked(component, setting, value);
        if (!component->exact[i] && first == count)
            first = i;
        values[i] = component->exact[i] && i > 0 ? values[i - 1] : value;
    }
    for (size_t i = 0; i < first; i++)
        values[i] = first < count ? values[first] : 0;
}

/* Returns how many values are exact. */
static size_t gather_exceptions(const struct component *component, const shore_setting *setting, double tolerance)
{
    const double *decoded = component->values.data;
    size_t count = 0;

    for (size_t i = 0; i < component->values.count; i++) {
        double value = load(place_of(component, i), component->size);
        double approximation = narrowed(component, decoded[i]);
        double bound = lossy_method.relative ? tolerance * fabs(value) : tolerance;

        component->exact[i] |= !(fabs(approximation - value) < bound) || is_marked(component, setting, approximation);
        if (component->exact[i])
            memcpy(component->exceptions + count++ * component->size, place_of(component, i), component->size);
    }
    return count;
}

static void encode_component(const struct component *component, const shore_setting *setting, double tolerance)
{
    struct tape *tape = component->tape;
    struct tape again = *tape;

    load_ordinary(component, setting);
    lossy_method.encode(tape, &component->values, component->tolerance);
    if (!tape_ok(tape))
        return;

    again.size = tape->used;
    lossy_method.decode(&again, &component->values, component->tolerance);
    tape->ended = again.ended;
    tape->status = again.status;

    size_t count = gather_exceptions(component, setting, tolerance);
    tape_put_elements(tape, SHORE_BOOL, component->exact, component->values.count);
    tape_put_elements(tape, component->datatype, component->exceptions, count);
}

static void decode_component(const struct component *component)
{
    const double *values = component->values.data;
    const uint8_t *exact = (const uint8_t *)component->exact;
    const char *exception = component->exceptions;
    size_t count = 0;

    lossy_method.decode(component->tape, &component->values, component->tolerance);
    tape_get_elements(component->tape, SHORE_BOOL, component->exact, component->values.count);
    for (size_t i = 0; i < component->values.count; i++)
        count += exact[i] != 0;
    tape_get_elements(component->tape, component->datatype, component->exceptions, count);

    for (size_t i = 0; i < component->values.count; i++) {
        if (exact[i]) {
            memcpy(place_of(component, i), exception, component->size);
            exception += component->size;
        } else if (component->size == sizeof(float)) {
            memcpy(place_of(component, i), &(float){(float)values[i]}, sizeof(float));
        } else {
            memcpy(place_of(component, i), &values[i], sizeof(double));
        }
    }
}

/* With a setting it encodes, within `tolerance`. Otherwise it decodes. */
static void each_component(struct component component, const shore_setting *setting, double tolerance)
{
    const shore_block *tile = component.tile;
    struct tape *tape = component.tape;

    component.stride = is_complex(tile->datatype) ? 2 : 1;
    component.size = shore_datatype_size(tile->datatype) / component.stride;
    component.datatype = component.size == sizeof(float) ? SHORE_FLOAT32 : SHORE_FLOAT64;
    component.values = *tile;
    component.values.datatype = SHORE_FLOAT64;
    component.values.size = tile->count * sizeof(double);

    SHORE_AUTO_FREE void *values = component.values.data = tape_allocate(tape, tile->count, sizeof(double));
    SHORE_AUTO_FREE void *exact = component.exact = tape_allocate(tape, tile->count, sizeof(bool));
    SHORE_AUTO_FREE void *exceptions = component.exceptions = tape_allocate(tape, tile->count, component.size);
    for (size_t part = 0; values && exact && exceptions && tape_ok(tape) && part < component.stride; part++) {
        component.first = (char *)tile->data + part * component.size;
        if (setting)
            encode_component(&component, setting, tolerance);
        else
            decode_component(&component);
    }
}

shore_status lossy_check(void *instance, json_t *step, const shore_layout *layout, shore_arrangement *arrangement)
{
    const shore_host *host = zstd_host(instance);
    double tolerance = json_number_value(json_object_get(step, "tolerance"));

    (void)arrangement;
    if (lossy_method.relative && (tolerance <= 0 || tolerance >= 1))
        return host->fail(SHORE_INVALID, "\"tolerance\" must be the largest relative error, above 0 and below 1");
    if (tolerance <= 0)
        return host->fail(SHORE_INVALID, "\"tolerance\" must be the largest absolute error, above 0");
    if (layout->datatype < SHORE_FLOAT32 || layout->datatype > SHORE_COMPLEX128)
        return host->fail(SHORE_MISMATCH, "a lossy codec is for floats, but the cells are %s",
                          shore_name_layout(layout).text);
    return SHORE_OK;
}

/* Writes the approximate form, if it takes less than `room`, and sets *size. */
static shore_status approximate(const struct packer *packer, const shore_setting *setting, const shore_block *block,
                                void *target, size_t room, size_t *size)
{
    double tolerance = json_number_value(json_object_get(setting->step, "tolerance")) * MARGIN;
    bool single = block->datatype == SHORE_FLOAT32 || block->datatype == SHORE_COMPLEX64;
    struct tape tape = {packer, .size = room};

    /* The distance between two complex numbers has both parts in it. */
    tolerance /= is_complex(block->datatype) && !lossy_method.relative ? M_SQRT2 : 1;
    double aim = tolerance - (single && lossy_method.relative ? FLT_EPSILON : 0);
    if (aim <= 0)
        return SHORE_OK;

    SHORE_AUTO_FREE void *data = tape.data = tape_allocate(&tape, room, 1);
    tape_put(&tape, &(uint8_t){FORM_APPROXIMATE}, 1);
    tape_put(&tape, &aim, sizeof aim);
    each_component((struct component){&tape, block, .tolerance = aim}, setting, tolerance);
    if (data && tape_ok(&tape))
        memcpy(target, data, *size = tape.used);
    return tape.status;
}

shore_status lossy_encode(void *instance, const shore_setting *setting, const shore_block *block, void *target,
                          size_t *size)
{
    AUTO_PACKER packer;
    uint8_t *form = target;
    size_t room = *size;

    *size = room - 1;
    shore_status status = zstd_borrow(instance, &packer);
    if (status == SHORE_OK)
        status = planes_encode(&packer, block, form + 1, size);
    *form = FORM_EXACT;
    *size += *size > 0;
    if (status != SHORE_OK || setting->exact)
        return status;
    return approximate(&packer, setting, block, target, *size > 0 ? *size - 1 : room, size);
}

shore_status lossy_decode(void *instance, const void *data, size_t size, const shore_block *block)
{
    AUTO_PACKER packer;
    struct tape tape = {&packer, (uint8_t *)data, size, .status = zstd_borrow(instance, &packer)};
    uint8_t form = UINT8_MAX;
    double tolerance = 0;

    tape_get(&tape, &form, sizeof form);
    if (form == FORM_EXACT)
        return planes_decode(&packer, tape.data + 1, size - 1, block);

    tape_get(&tape, &tolerance, sizeof tolerance);
    tape.ended |=
        form != FORM_APPROXIMATE || !isfinite(tolerance) || tolerance <= 0 || (lossy_method.relative && tolerance >= 1);
    each_component((struct component){&tape, block, .tolerance = tolerance}, NULL, 0);
    return tape.status == SHORE_OK && tape.ended ? fail_undecodable(packer.host) : tape.status;
}
