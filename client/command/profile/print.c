/* The reports of `profile` and `explain` as text. */
#include "print.h"

#include "aligned.h"
#include "output.h"

/* Makes a new string of a value, which is not null. */
typedef json_t *cell_format(json_t *value);

struct field {
    const char *heading;
    const char *key;
    cell_format *format; /* NULL for text, which is aligned to the left */
};

/* It has a line for each entry of a list in the report. */
struct listing {
    const char *title;
    const char *key;
    struct field fields[10];
};

static json_t *as_count(json_t *value)
{
    return json_sprintf("%lld", json_integer_value(value));
}

static json_t *as_size(json_t *value)
{
    return json_string(output_size(json_number_value(value)).text);
}

static json_t *as_speed(json_t *value)
{
    return json_sprintf("%.1f", json_number_value(value) / 1e6);
}

static json_t *as_time(json_t *value)
{
    static const struct {
        double seconds;
        const char *name;
    } units[] = {{86400, "d"}, {3600, "h"}, {60, "min"}, {1, "s"}, {1e-3, "ms"}, {1e-6, "µs"}};
    size_t unit = 0;

    while (unit + 1 < SHORE_COUNT(units) && json_number_value(value) < units[unit].seconds)
        unit++;
    return json_sprintf("%.1f %s", json_number_value(value) / units[unit].seconds, units[unit].name);
}

static const struct listing profile_listings[] = {
    {"Throughput of a typical recent task, from that size to twice that",
     "figures",
     {{"task", "operation"},
      {"ack", "ack"},
      {"size", "size", as_size},
      {"backend", "backend"},
      {"MB/s", "throughput", as_speed},
      {"latency", "latency", as_time},
      {"samples", "samples", as_count},
      {"writers", "writers", as_count},
      {"age", "age", as_time}}},
    {"All tasks",
     "totals",
     {{"task", "operation"},
      {"backend", "backend"},
      {"count", "tasks", as_count},
      {"failed", "failures", as_count},
      {"bytes", "bytes", as_size},
      {"time", "seconds", as_time}}},
    {"Time per stage",
     "stages",
     {{"task", "operation"},
      {"stage", "stage"},
      {"count", "tasks", as_count},
      {"mean", "mean", as_time},
      {"time", "seconds", as_time}}},
    {"Tiers",
     "tiers",
     {{"backend", "backend"},
      {"holds", "bytes", as_size},
      {"in copies", "copied_bytes", as_size},
      {"capacity", "capacity", as_size}}},
    {"Backends that have failed", "outages", {{"backend", "backend"}, {"error", "error"}}},
    {"Recently written",
     "columns",
     {{"object", "doid"},
      {"column", "column"},
      {"cell", "cell"},
      {"rows", "rows", as_count},
      {"the last row begins with", "last"}}},
};

static const struct listing candidate_listing = {"The backends in the order in which that put would try them",
                                                 "candidates",
                                                 {{"backend", "backend"},
                                                  {"standing", "standing"},
                                                  {"to store", "storing", as_time},
                                                  {"whole put", "latency", as_time},
                                                  {"MB/s", "throughput", as_speed},
                                                  {"samples", "samples", as_count},
                                                  {"age", "age", as_time},
                                                  {"error", "error"}}};

static const struct {
    const char *reason;
    const char *words;
} reasons[] = {
    {"named", "it was given that backend by name"},
    {"default", "that is the configured default"},
    {"pinned", "a rule pins the object there"},
    {"tier", "that is the fastest tier"},
    {"spilled", "the backends before it were full, failing or not durable"},
    {"fastest", "no other was measured to be clearly faster"},
    {"unrivalled", "loading hdf5 would cost this handle more than it could gain"},
    {"unmeasured", "it had too few measurements for that size"},
    {"trial", "it was a trial, to keep the measurements true"},
    {"retry", "it was a trial after a failure"},
    {"refused", "none has room, or is durable"},
};

static const char *text_at(json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static json_t *format_cell(const struct field *field, json_t *entry)
{
    json_t *value = json_object_get(entry, field->key);

    if (!value || json_is_null(value))
        return json_string("-");
    return field->format ? field->format(value) : json_incref(value);
}

/* Like the other functions here, returns nonzero if memory ran out. */
static int print_listing(const struct listing *listing, json_t *report)
{
    json_t *list = json_object_get(report, listing->key);
    json_auto_t *lines = json_array();
    char alignments[SHORE_COUNT(listing->fields)] = "";
    int failed = 0;

    for (size_t row = 0; row <= json_array_size(list); row++) {
        json_t *line = json_array();
        for (const struct field *field = listing->fields; field->key; field++) {
            alignments[field - listing->fields] = field->format ? '>' : '<';
            failed |= json_array_append_new(line, row == 0 ? json_string(field->heading)
                                                           : format_cell(field, json_array_get(list, row - 1)));
        }
        failed |= json_array_append_new(lines, line);
    }
    if (!failed)
        aligned_print(listing->title, alignments, lines);
    return failed;
}

static json_t *join_values(json_t *values)
{
    json_t *text = json_string("");

    for (size_t i = 0; text && i < json_array_size(values); i++) {
        json_auto_t *shorter = text;
        text = json_sprintf("%s%s%s", json_string_value(shorter), i ? "  " : "",
                            json_string_value(json_array_get(values, i)));
    }
    return text;
}

/* Adds what the tables show and the report leaves to be worked out. */
static int derive(json_t *report)
{
    int failed = 0;
    size_t index;
    json_t *entry;

    json_array_foreach(json_object_get(report, "stages"), index, entry) {
        double tasks = json_number_value(json_object_get(entry, "tasks"));
        if (tasks > 0)
            failed |= json_object_set_new(entry, "mean",
                                          json_real(json_number_value(json_object_get(entry, "seconds")) / tasks));
    }
    json_array_foreach(json_object_get(report, "columns"), index, entry) {
        json_t *newest = json_object_get(entry, "newest");
        json_t *row = json_array_get(newest, json_array_size(newest) - 1);
        json_t *error = json_object_get(row, "error");
        failed |= json_object_set_new(entry, "last",
                                      error ? json_incref(error) : join_values(json_object_get(row, "values")));
    }
    return failed;
}

shore_status print_profile(json_t *report)
{
    json_t *database = json_object_get(report, "database");
    int failed = derive(report);

    for (size_t i = 0; i < SHORE_COUNT(profile_listings); i++)
        failed |= print_listing(&profile_listings[i], report);
    if (json_array_size(json_object_get(report, "figures")) == 0)
        puts("No put or get has been measured; `shore profile calibrate` makes some.");
    if (text_at(database, "error"))
        output_line(stderr, "shore: %s: %s", text_at(database, "path"), text_at(database, "error"));
    return failed ? fail_memory() : SHORE_OK;
}

static void print_put(const char *subject, const char *verb, json_t *put)
{
    const char *backend = text_at(put, "backend");
    const char *words = text_at(put, "reason");

    for (size_t i = 0; i < SHORE_COUNT(reasons); i++) {
        if (json_is_string(json_object_get(put, "reason")) && strcmp(text_at(put, "reason"), reasons[i].reason) == 0)
            words = reasons[i].words;
    }
    output_line(stdout, "%s (%s, %s) %s to %s: %s.", subject,
                output_size(json_number_value(json_object_get(put, "bytes"))).text, text_at(put, "ack"), verb,
                backend ? backend : "no backend", words);
}

shore_status print_explanation(json_t *report)
{
    json_t *last = json_object_get(report, "last_put");
    const char *prefix = text_at(json_object_get(report, "rule"), "prefix");
    const char *backend;
    json_t *bytes;

    json_object_foreach(json_object_get(report, "backends"), backend, bytes)
        output_line(stdout, "The column has %s in %s.", output_size(json_number_value(bytes)).text, backend);
    if (prefix)
        output_line(stdout, "The rule for \"%s\" applies to it.", prefix);
    if (json_is_object(last))
        print_put("Its last put", "went", last);
    print_put("The next", "would go", json_object_get(report, "next_put"));
    putchar('\n');
    return print_listing(&candidate_listing, report) ? fail_memory() : SHORE_OK;
}
