/* `shore plot`: draws a column as a plane, a waterfall or a series. */
#include <errno.h>
#include <sys/param.h>

#include "array/boxes.h"
#include "array/selection.h"
#include "chosen_store.h"
#include "client/files.h"
#include "core/loader.h"
#include "files/target.h"
#include "flags.h"
#include "output.h"
#include "plot/scales.h"
#include "tables.h"

enum {
    USUAL_WIDTH = 800,
    USUAL_HEIGHT = 500,
    LEAST_SIDE = 16,
    MOST_SIDE = 4096,
    MOST_ASPECT = 3,
};

enum kind {
    KIND_PLANE,
    KIND_WATERFALL,
    KIND_SERIES,
};

static const char *const kinds[] = {"plane", "waterfall", "series", NULL};
static const char *const parts[] = {"abs", "phase", "real", "imag", NULL};

struct plot {
    const struct invocation *invocation;
    enum kind kind;
    struct binning binning;
    struct figure figure;
};

static json_t *parse_word(const char *text, const char *const *words, const char *expected)
{
    for (json_int_t i = 0; words[i]; i++) {
        if (strcmp(text, words[i]) == 0)
            return json_integer(i);
    }
    fail(SHORE_INVALID, "\"%s\" is not %s", text, expected);
    return NULL;
}

static json_t *parse_kind(const char *text)
{
    return parse_word(text, kinds, "plane, waterfall or series");
}

static json_t *parse_part(const char *text)
{
    return parse_word(text, parts, "abs, phase, real or imag");
}

static json_t *parse_side(const char *text)
{
    json_auto_t *side = parse_count(text);

    if (json_integer_value(side) >= LEAST_SIDE && json_integer_value(side) <= MOST_SIDE)
        return json_incref(side);
    fail(SHORE_INVALID, "\"%s\" is not a number of pixels from %d to %d", text, LEAST_SIDE, MOST_SIDE);
    return NULL;
}

static json_t *parse_limit(const char *text)
{
    char *end;
    double limit = strtod(text, &end);

    if (end > text && !*end && isfinite(limit))
        return json_real(limit);
    fail(SHORE_INVALID, "\"%s\" is not a number", text);
    return NULL;
}

/* Only axes that are longer than 1 count. */
static shore_status choose_axes(struct plot *plot)
{
    struct binning *binning = &plot->binning;
    const shore_box *box = &binning->window->box;
    int long_axes[SHORE_MAX_AXES] = {0};
    int count = 0;

    for (uint32_t axis = 0; axis < box->rank; axis++) {
        if (box->count[axis] > 1)
            long_axes[count++] = (int)axis;
    }
    enum kind usual = is_complex(binning->window->datatype) ? KIND_WATERFALL : KIND_PLANE;
    plot->kind = (enum kind)flag_count(plot->invocation, "kind", count < 2 ? KIND_SERIES : usual);
    if (plot->kind != KIND_SERIES && count < 2)
        return fail(SHORE_INVALID, "a %s needs two axes that are longer than 1", kinds[plot->kind]);

    int first = plot->kind == KIND_PLANE ? count - 2 : 0;
    binning->up =
        (struct direction){plot->kind == KIND_SERIES ? -1 : long_axes[first], plot->kind == KIND_WATERFALL, 1};
    binning->across.axis = long_axes[plot->kind == KIND_SERIES ? 0 : first + 1];
    return SHORE_OK;
}

/* Unless both sides are given, the elements of a plane are square, if that leaves it a useful shape. */
static void choose_size(struct plot *plot)
{
    struct figure *figure = &plot->figure;
    struct binning *binning = &plot->binning;
    const uint64_t *lengths = binning->window->box.count;
    bool has_width = flag_value(plot->invocation, "width");
    bool has_height = flag_value(plot->invocation, "height");

    figure->width = (int)flag_count(plot->invocation, "width", USUAL_WIDTH);
    figure->height = (int)flag_count(plot->invocation, "height", USUAL_HEIGHT);
    figure->is_series = plot->kind == KIND_SERIES;
    double aspect = figure->is_series ? 0 : (double)lengths[binning->across.axis] / (double)lengths[binning->up.axis];
    if (plot->kind == KIND_PLANE && aspect < MOST_ASPECT && aspect > 1.0 / MOST_ASPECT && !(has_width && has_height)) {
        if (has_width || (!has_height && aspect * figure->height > figure->width))
            figure->height = (int)fmin(figure->width / aspect, MOST_SIDE);
        else
            figure->width = (int)fmin(figure->height * aspect, MOST_SIDE);
    }

    figure->columns = binning->across.bins = MIN(lengths[binning->across.axis], (size_t)figure->width);
    figure->lines = binning->up.bins = figure->is_series ? 1 : MIN(lengths[binning->up.axis], (size_t)figure->height);
}

static void write_title(struct plot *plot)
{
    const struct binning *binning = &plot->binning;
    const struct window *window = binning->window;
    char *title = plot->figure.title;
    const char *joint = ", mean over ";

    snprintf(title, sizeof plot->figure.title, "%s/%s", window->doid, window->column);
    for (int axis = 0; axis < (int)window->box.rank; axis++) {
        char name[LABEL_SIZE];
        if (window->box.count[axis] == 1 || axis == binning->across.axis || axis == binning->up.axis)
            continue;
        scales_name_axis(binning->description, axis, name, sizeof name);
        snprintf(title + strlen(title), sizeof plot->figure.title - strlen(title), "%s%s", joint, name);
        joint = " and ";
    }
}

static shore_status choose_range(struct plot *plot)
{
    json_t *low = flag_value(plot->invocation, "min");
    json_t *high = flag_value(plot->invocation, "max");
    struct figure *figure = &plot->figure;

    shore_status status = bins_choose_range(figure);
    figure->low = low ? json_number_value(low) : figure->low;
    figure->high = high ? json_number_value(high) : figure->high;
    if (status == SHORE_OK && !(figure->high > figure->low && isfinite(figure->high - figure->low)))
        return fail(SHORE_INVALID, "nothing can be drawn from %g to %g; give --min and --max", figure->low,
                    figure->high);
    return status;
}

/* The caller frees binning.bins. */
static shore_status compose(struct plot *plot)
{
    struct binning *binning = &plot->binning;
    struct figure *figure = &plot->figure;

    shore_status status = choose_axes(plot);
    if (status != SHORE_OK)
        return status;
    choose_size(plot);
    write_title(plot);
    figure->bins = binning->bins = calloc(figure->columns * figure->lines, sizeof *binning->bins);
    if (!binning->bins)
        return fail_memory();

    status = scales_for_direction(binning, &binning->across, figure->width, false, &figure->across);
    if (status == SHORE_OK && !figure->is_series)
        status = scales_for_direction(binning, &binning->up, 2 * figure->height, plot->kind == KIND_PLANE, &figure->up);
    if (status == SHORE_OK)
        status = bins_fill(binning);
    if (status == SHORE_OK)
        status = choose_range(plot);
    if (status == SHORE_OK)
        scales_for_values(figure, binning->description,
                          is_complex(binning->window->datatype) ? parts[binning->part] : NULL);
    return status;
}

static shore_status load_drawing(shore_drawing *drawing)
{
    SHORE_AUTO_FREE char *home = NULL;

    shore_status status = loader_home(&home);
    json_auto_t *path = status == SHORE_OK ? json_pack("[o]", json_string_nocheck(home)) : NULL;
    if (status == SHORE_OK)
        status = loader_load(path, "drawing", "png", drawing, sizeof *drawing);
    return status == SHORE_OK ? status
                              : fail(status, "it needs a SHORE that was built with libgd: %s", error_message());
}

static shore_status draw(struct plot *plot, const char *path)
{
    shore_drawing drawing = {0};
    AUTO_TARGET target = {0};
    size_t size = 0;

    shore_status status = load_drawing(&drawing);
    if (!drawing.draw)
        return status;
    status = target_open(&target, path, flag_value(plot->invocation, "overwrite"), false);
    if (status == SHORE_OK)
        status = compose(plot);
    SHORE_AUTO_FREE char *file = status == SHORE_OK ? drawing.draw(&plot->figure, &size) : NULL;
    free(plot->binning.bins);
    if (!file)
        return status == SHORE_OK ? fail_memory() : status;

    if (!files_write_all(target.file.descriptor, file, size))
        return fail_errno(errno, "cannot write it");
    return target_publish(&target);
}

static shore_status run(struct invocation *invocation)
{
    json_auto_t *options = PICK_FLAGS(invocation, "as_of");
    json_auto_t *description = NULL;
    const char *path = operand(invocation, 2);
    const char *suffix = strrchr(basename(path), '.');
    struct window window;

    if (suffix && strcasecmp(suffix, ".png") != 0)
        return misused(invocation, "the picture is a PNG file, so its name cannot have another suffix");

    shore_status status = chosen_store_open(invocation, STORE_EXISTING);
    if (status == SHORE_OK)
        status = selection_open(&window, invocation, options, &description);
    if (status != SHORE_OK)
        return tables_explain(status, operand(invocation, 0));
    if (is_variable(window.datatype) || box_records(&window.box) == 0)
        return fail(SHORE_INVALID, "%s/%s has no numbers to draw", window.doid, window.column);

    struct plot plot = {invocation,
                        .binning = {&window, description, (enum part)flag_count(invocation, "part", PART_ABS)}};
    status = draw(&plot, strcmp(path, "-") == 0 ? NULL : path);
    if (status != SHORE_OK)
        return fail(status, "plot %s: %s", path, error_message());
    return output_report(invocation, json_pack("{ss sf sf s[iiii]}", "kind", kinds[plot.kind], "min", plot.figure.low,
                                               "max", plot.figure.high, "frame", MARGIN_LEFT, MARGIN_TOP,
                                               plot.figure.width, plot.figure.height));
}

const struct command plot_command = {
    .name = "plot",
    .operands = "DOID COLUMN FILE.png",
    .fewest_operands = 3,
    .most_operands = 3,
    .summary = "draw a plane, a waterfall or a series",
    .description =
        "Of the axes that are longer than 1, a plane shows the last two, a waterfall the first two with rows\n"
        "running down, and a series the first. It shows the mean over any others, and a series also the\n"
        "least and the most. Packed values are unpacked, and missing ones left out.",
    .flags =
        (const struct flag[]){
            {"kind", "KIND",
             "plane, waterfall or series (default: series for one axis, waterfall if complex, else plane)", parse_kind},
            {"part", "PART", "of complex numbers: abs (the default), phase, real or imag", parse_part},
            {FLAG_ROW},
            {FLAG_ROWS},
            {FLAG_SLICE},
            {"min", "VALUE", "the lowest value that is told apart (default: all but the lowest 0.5% of an image)",
             parse_limit},
            {"max", "VALUE", "the highest", parse_limit},
            {"width", "PIXELS", "of the frame (default 800)", parse_side},
            {"height", "PIXELS", "of the frame (default 500)", parse_side},
            {FLAG_FILL},
            {FLAG_AS_OF},
            {FLAG_OVERWRITE},
            {0},
        },
    .run = run,
};
