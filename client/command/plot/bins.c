/* Reduces a window, of any size, to one bin for each point of a figure. */
#include "bins.h"

#include "array/values.h"
#include "records/packing.h"

#define OUTLIER_SHARE 0.005
#define SERIES_PADDING 0.04

static double part_of(const struct binning *binning, const struct elements *elements, uint64_t index)
{
    if (!is_complex(elements->datatype))
        return element_number(elements, index);

    double real = value_real(elements, index, 0);
    double imaginary = value_real(elements, index, 1);
    if (binning->part == PART_ABS)
        return hypot(real, imaginary);
    if (binning->part == PART_PHASE)
        return atan2(imaginary, real);
    return binning->part == PART_REAL ? real : imaginary;
}

static size_t bin_of(const struct window *window, const struct direction *direction, const uint64_t *position)
{
    if (direction->axis < 0)
        return 0;

    double place = ((double)position[direction->axis] + 0.5) / (double)window->box.count[direction->axis];
    size_t bin = (size_t)fmin(place * (double)direction->bins, (double)direction->bins - 1);
    return direction->is_reversed ? direction->bins - 1 - bin : bin;
}

static void add(struct bin *bin, double value)
{
    if (!isfinite(value))
        return;
    bin->least = bin->count == 0 || value < bin->least ? value : bin->least;
    bin->most = bin->count == 0 || value > bin->most ? value : bin->most;
    bin->sum += value;
    bin->count++;
}

static void advance(const shore_box *box, uint64_t *position)
{
    for (uint32_t axis = box->rank; axis-- > 0 && ++position[axis] == box->start[axis] + box->count[axis];)
        position[axis] = box->start[axis];
}

static shore_status add_box(void *context, const shore_box *box)
{
    const struct binning *binning = context;
    const struct window *window = binning->window;
    AUTO_ELEMENTS stored = {0};
    AUTO_ELEMENTS unpacked = {SHORE_FLOAT64};
    shore_box position = *box;

    shore_status status = window_get(window, box, NULL, 0, &stored);
    if (status == SHORE_OK && !is_complex(stored.datatype))
        status = packing_unpack(binning->description, &stored, &unpacked);

    for (uint64_t i = 0; status == SHORE_OK && i < stored.count; i++, advance(box, position.start)) {
        size_t line = bin_of(window, &binning->up, position.start);
        add(&binning->bins[line * binning->across.bins + bin_of(window, &binning->across, position.start)],
            part_of(binning, unpacked.data ? &unpacked : &stored, i));
    }
    return status;
}

shore_status bins_fill(struct binning *binning)
{
    return window_visit(binning->window, add_box, binning);
}

static int compare_numbers(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

shore_status bins_choose_range(struct figure *figure)
{
    size_t total = figure->columns * figure->lines;
    SHORE_AUTO_FREE double *values = calloc(2 * total, sizeof *values);
    size_t count = 0;

    if (!values)
        return fail_memory();
    for (const struct bin *bin = figure->bins; bin < figure->bins + total; bin++) {
        if (bin->count > 0)
            values[count++] = figure->is_series ? bin->least : bin_mean(bin);
        if (bin->count > 0 && figure->is_series)
            values[count++] = bin->most;
    }
    if (count == 0)
        return fail(SHORE_INVALID, "all the values that were chosen are missing");

    qsort(values, count, sizeof *values, compare_numbers);
    size_t outliers = figure->is_series ? 0 : (size_t)(OUTLIER_SHARE * (double)count);
    if (values[outliers] == values[count - 1 - outliers])
        outliers = 0;
    double span = values[count - 1 - outliers] - values[outliers];
    double padding = span > 0 ? figure->is_series * SERIES_PADDING * span : fabs(values[0]) / 2 + (values[0] == 0);
    figure->low = values[outliers] - padding;
    figure->high = values[count - 1 - outliers] + padding;
    return SHORE_OK;
}
