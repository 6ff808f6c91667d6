/* Prints the values in a window, however many, for people or as JSON. */
#include "printer.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include <shore/builtin/json.h>

#include "boxes.h"
#include "output.h"
#include "values.h"

struct printer {
    const struct window *window;
    bool as_json;
    struct row_labels labels;
    shore_box shape; /* the axes that hold anything; what follows them is printed as [] */
    uint64_t position[SHORE_MAX_AXES];
};

/* With the fewest digits that still tell it from its neighbours. */
static void print_real(double real, bool single, const char *format)
{
    int digits = single ? FLT_DIG : DBL_DIG;
    char text[32];

    for (; digits < DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, real);
        if (single ? strtof(text, NULL) == (float)real : strtod(text, NULL) == real)
            break;
    }
    printf(format, digits, real);
}

static bool print_plain_number(const struct elements *elements, uint64_t index)
{
    bool single = is_single(elements->datatype);

    if (!is_complex(elements->datatype) && !is_float(elements->datatype))
        return false;
    print_real(value_real(elements, index, 0), single, "%.*g");
    if (is_complex(elements->datatype))
        print_real(value_real(elements, index, 1), single, "%+.*gj");
    return true;
}

static shore_status print_element(const struct printer *printer, const struct elements *elements, uint64_t index)
{
    if (!printer->as_json && print_plain_number(elements, index))
        return SHORE_OK;

    json_auto_t *value = value_of_element(elements, index);
    SHORE_AUTO_FREE char *text = shore_json_text(value, JSON_ENCODE_ANY);
    if (!text)
        return fail(SHORE_INVALID, "%s/%s has a string that is not UTF-8", printer->window->doid,
                    printer->window->column);
    output_text(stdout, text);
    return SHORE_OK;
}

static uint64_t label_of(const struct row_labels *labels, uint64_t row)
{
    return labels->listed ? labels->listed[row] : labels->first + row * labels->step;
}

static void begin_item(const struct printer *printer)
{
    uint32_t axis = printer->shape.rank - 1;

    while (axis > 0 && printer->position[axis] == 0)
        axis--;
    if (axis > 0)
        fputs(", ", stdout);
    else if (printer->as_json)
        fputs(printer->position[0] > 0 ? ",\n" : "\n", stdout);
    else
        printf("%" PRIu64 ": ", label_of(&printer->labels, printer->position[0]));
    while (++axis < printer->shape.rank)
        putchar('[');
}

static void end_item(struct printer *printer)
{
    for (uint32_t axis = printer->shape.rank - 1; axis > 0; axis--) {
        if (++printer->position[axis] < printer->shape.count[axis])
            return;
        printer->position[axis] = 0;
        putchar(']');
    }
    printer->position[0]++;
    if (!printer->as_json)
        putchar('\n');
}

static shore_status print_box(void *context, const shore_box *box)
{
    struct printer *printer = context;
    bool hollow = printer->shape.rank < printer->window->box.rank;
    uint64_t count = box_records(box);
    AUTO_ELEMENTS elements = {0};

    shore_status status = hollow ? SHORE_OK : window_get(printer->window, box, NULL, box_text_limit(box), &elements);
    for (uint64_t i = 0; status == SHORE_OK && i < count && !ferror(stdout); i++) {
        begin_item(printer);
        if (hollow)
            fputs("[]", stdout);
        else
            status = print_element(printer, &elements, i);
        end_item(printer);
    }
    return status == SHORE_OK ? output_flush() : status;
}

static shore_status print_header(const struct window *window)
{
    json_auto_t *header = window_report(window);
    SHORE_AUTO_FREE char *text = shore_json_text(header, JSON_EMBED);

    if (!text)
        return fail_memory();
    putchar('{');
    output_text(stdout, text);
    fputs(", \"values\": [", stdout);
    return SHORE_OK;
}

shore_status printer_run(const struct window *window, bool as_json, struct row_labels labels)
{
    struct printer printer = {window, as_json, labels, window_whole(window)};

    printer.shape.rank = 1;
    while (printer.shape.rank < window->box.rank && window->box.count[printer.shape.rank] > 0)
        printer.shape.rank++;

    shore_status status = as_json ? print_header(window) : SHORE_OK;
    if (status == SHORE_OK)
        status = boxes_visit(
            &(struct boxes){.whole = printer.shape, .record_cost = TEXT_COST, .visit = print_box, .context = &printer});
    if (status == SHORE_OK && as_json)
        puts("\n]}");
    return status;
}
