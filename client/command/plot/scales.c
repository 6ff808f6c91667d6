/* Names the axes of a figure, and puts ticks on them. */
#include "scales.h"

#include <sys/param.h>

#include "client/library.h"
#include "records/packing.h"

enum {
    PIXELS_PER_TICK = 90
};

struct coordinates {
    struct window window;
    json_t *description; /* NULL if there are only indices */
};

/* 1, 2 or 5 times a power of ten. */
static double choose_step(double span, int pixels)
{
    double least = span / MIN(MAX(pixels / PIXELS_PER_TICK, 2), MAX_TICKS - 1);
    double power = pow(10, floor(log10(least)));

    if (least <= 2 * power)
        return least <= power ? power : 2 * power;
    return least <= 5 * power ? 5 * power : 10 * power;
}

static void write_label(struct scale *scale, const char *name, json_t *description)
{
    const char *units = shore_type_text(json_object_get(description, "attributes"), "units");

    snprintf(scale->label, sizeof scale->label, *name && *units ? "%.40s (%.50s)" : "%.40s%.50s", name, units);
}

void scales_name_axis(json_t *description, int axis, char *name, size_t size)
{
    const char *given = json_string_value(json_array_get(json_object_get(description, "dimensions"), (size_t)axis));

    if (given || axis == 0)
        snprintf(name, size, "%s", given ? given : "row");
    else
        snprintf(name, size, "axis %d", axis);
}

static void find_coordinates(const struct binning *binning, int axis, struct coordinates *coordinates)
{
    const char *name =
        json_string_value(json_array_get(json_object_get(binning->description, "dimensions"), (size_t)axis));
    struct window *window = &coordinates->window;
    struct window whole = {0};
    json_auto_t *found = NULL;

    *window = (struct window){binning->window->store, binning->window->doid, name, binning->window->options};
    if (!name || library_query(window->store, window->doid, name, &found, json_incref(window->options)) != SHORE_OK)
        return;
    window_cover(window, found);
    window_cover(&whole, binning->description);
    if (window->box.rank == 1 && window->box.count[0] == whole.box.count[axis] && !is_variable(window->datatype) &&
        !is_complex(window->datatype))
        coordinates->description = json_incref(found);
}

/* `position` counts within the window. */
static shore_status read_coordinate(const struct coordinates *coordinates, const struct window *shown, int axis,
                                    uint64_t position, double *value)
{
    uint64_t index = shown->box.start[axis] + position * MAX(shown->step[axis], 1);
    AUTO_ELEMENTS stored = {0};
    AUTO_ELEMENTS unpacked = {SHORE_FLOAT64};

    *value = (double)index;
    if (!coordinates->description)
        return SHORE_OK;
    shore_status status = window_get(&coordinates->window, &(shore_box){1, {index}, {1}}, NULL, 0, &stored);
    if (status == SHORE_OK)
        status = packing_unpack(coordinates->description, &stored, &unpacked);
    if (status == SHORE_OK)
        *value = element_number(&unpacked, 0);
    return status;
}

shore_status scales_for_direction(const struct binning *binning, struct direction *direction, int pixels, bool rising,
                                  struct scale *scale)
{
    uint64_t length = binning->window->box.count[direction->axis];
    uint64_t step = (uint64_t)fmax(choose_step((double)length, pixels), 1);
    struct coordinates coordinates = {0};
    shore_status status = SHORE_OK;
    char name[LABEL_SIZE];

    find_coordinates(binning, direction->axis, &coordinates);
    json_auto_t *description = coordinates.description;
    scales_name_axis(binning->description, direction->axis, name, sizeof name);
    write_label(scale, name, description);

    for (uint64_t position = 0; status == SHORE_OK && position < length && scale->count < MAX_TICKS; position += step) {
        scale->ticks[scale->count].place = ((double)position + 0.5) / (double)length;
        status = read_coordinate(&coordinates, binning->window, direction->axis, position,
                                 &scale->ticks[scale->count++].value);
    }

    direction->is_reversed |= rising && scale->count > 1 && scale->ticks[1].value < scale->ticks[0].value;
    for (size_t i = 0; direction->is_reversed && i < scale->count; i++)
        scale->ticks[i].place = 1 - scale->ticks[i].place;
    return status;
}

void scales_for_values(struct figure *figure, json_t *description, const char *part)
{
    struct scale *scale = &figure->values;
    double span = figure->high - figure->low;
    double step = choose_step(span, 2 * figure->height);
    double first = ceil(figure->low / step);

    write_label(scale, part ? part : "", part && strcmp(part, "phase") == 0 ? NULL : description);
    for (; scale->count < MAX_TICKS && (first + (double)scale->count) * step <= figure->high; scale->count++) {
        double value = (first + (double)scale->count) * step;
        scale->ticks[scale->count].place = (value - figure->low) / span;
        scale->ticks[scale->count].value = value;
    }
}
