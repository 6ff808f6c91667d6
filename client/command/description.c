/* Prints the result of a query for people. */
#include "description.h"

#include <shore/builtin/json.h>

#include "json_keys.h"
#include "output.h"

enum {
    LISTED_RANGES = 20
};

#define LABEL "  %-12s"

/* Prints nothing for a value that is absent. */
static shore_status print_value(const char *label, json_t *value)
{
    if (!value)
        return SHORE_OK;
    if (json_is_real(value)) {
        output_line(stdout, LABEL "%.15g", label, json_real_value(value));
        return SHORE_OK;
    }

    SHORE_AUTO_FREE char *text = shore_json_text(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    if (!text)
        return fail_memory();
    output_line(stdout, LABEL "%s", label, json_is_string(value) ? json_string_value(value) : text);
    return SHORE_OK;
}

static shore_status print_keys(json_t *object, const char *const *keys)
{
    shore_status status = SHORE_OK;

    for (; status == SHORE_OK && *keys; keys++)
        status = print_value(*keys, json_object_get(object, *keys));
    return status;
}

static double number_at(json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static shore_status print_encoding(json_t *encoding)
{
    double raw = number_at(encoding, "raw_bytes");
    double stored = number_at(encoding, "stored_bytes");
    json_t *steps = json_object_get(encoding, "steps");

    output_line(stdout, LABEL "%s in %s, ratio %.2f%s", "encoded", output_size(raw).text, output_size(stored).text,
                stored > 0 ? raw / stored : 1, json_is_true(json_object_get(encoding, "lossy")) ? ", lossy" : "");
    return json_array_size(steps) > 0 ? print_value("  by", steps) : SHORE_OK;
}

static shore_status print_column(const char *name, json_t *column)
{
    json_t *encodings = json_object_get(column, "encodings");

    output_line(stdout, "%s", name);
    shore_status status = print_keys(column, KEYS("datatype", "shape", "dimensions", "rows", "on_put", "on_get"));
    output_line(stdout, LABEL "%s", "stored", output_size(number_at(column, "stored_bytes")).text);
    for (size_t i = 0; status == SHORE_OK && i < json_array_size(encodings); i++)
        status = print_encoding(json_array_get(encodings, i));
    return status;
}

static void print_chosen(json_t *report)
{
    json_t *ranges = json_object_get(report, "ranges");

    output_line(stdout, "where");
    output_line(stdout, LABEL "%lld", "count", json_integer_value(json_object_get(report, "count")));
    for (size_t i = 0; i < json_array_size(ranges) && i < LISTED_RANGES; i++) {
        json_int_t first = json_integer_value(json_array_get(json_array_get(ranges, i), 0));
        json_int_t rows = json_integer_value(json_array_get(json_array_get(ranges, i), 1));

        if (rows == 1)
            output_line(stdout, LABEL "%lld", i ? "" : "rows", first);
        else
            output_line(stdout, LABEL "%lld to %lld", i ? "" : "rows", first, first + rows - 1);
    }
    if (json_array_size(ranges) > LISTED_RANGES)
        output_line(stdout, LABEL "and %zu more ranges", "", json_array_size(ranges) - LISTED_RANGES);
}

static shore_status print_findings(json_t *report)
{
    json_t *statistics = json_object_get(report, "statistics");

    if (json_object_get(report, "count"))
        print_chosen(report);
    if (statistics)
        output_line(stdout, "statistics");
    shore_status status = print_keys(statistics, KEYS("count", "missing", "min", "max", "mean", "std"));
    if (json_object_get(report, "bytes_read"))
        output_line(stdout, "read %s", output_size(number_at(report, "bytes_read")).text);
    if (json_is_string(json_object_get(report, "digest")))
        output_line(stdout, "digest %s", json_string_value(json_object_get(report, "digest")));
    return status;
}

shore_status description_print(json_t *report, const char *column)
{
    shore_status status = column ? print_column(column, report) : SHORE_OK;
    const char *name;
    json_t *member;
    size_t index;

    json_object_foreach(json_object_get(report, "columns"), name, member) {
        if (status == SHORE_OK)
            status = print_column(name, member);
    }
    json_array_foreach(json_object_get(report, "objects"), index, member)
        output_line(stdout, "%s/", json_string_value(member));
    return status == SHORE_OK ? print_findings(report) : status;
}
