/* A daemon's report in Prometheus's text format. */
#include "metrics.h"

/* It has a line for each entry of a list in the report. */
struct metric {
    const char *name;
    const char *type;
    const char *help;
    const char *list;
    const char *value;
    const char *labels[5];
};

static const struct metric metrics[] = {
    {"tasks_total",
     "counter",
     "Tasks, and their attempts at backends that refused.",
     "totals",
     "tasks",
     {"operation", "backend"}},
    {"failures_total", "counter", "Those of them that failed.", "totals", "failures", {"operation", "backend"}},
    {"bytes_total", "counter", "Bytes of cells that were put or got.", "totals", "bytes", {"operation", "backend"}},
    {"task_seconds_total", "counter", "Time in tasks.", "totals", "seconds", {"operation", "backend"}},
    {"stage_runs_total", "counter", "Tasks that reached a stage.", "stages", "tasks", {"operation", "stage"}},
    {"stage_seconds_total", "counter", "Time in a stage.", "stages", "seconds", {"operation", "stage"}},
    {"throughput_bytes_per_second",
     "gauge",
     "Of a typical recent task of at least size bytes, and under twice that.",
     "figures",
     "throughput",
     {"operation", "backend", "ack", "size"}},
    {"latency_seconds", "gauge", "Of the same task.", "figures", "latency", {"operation", "backend", "ack", "size"}},
    {"tier_bytes", "gauge", "What a tier holds.", "tiers", "bytes", {"backend"}},
    {"tier_copied_bytes", "gauge", "The copies of hot cells among that.", "tiers", "copied_bytes", {"backend"}},
    {"tier_capacity_bytes", "gauge", "What a tier may hold.", "tiers", "capacity", {"backend"}},
    {"backend_failure_time_seconds",
     "gauge",
     "When a backend failed that has taken no put since.",
     "outages",
     "time",
     {"backend"}},
};

/* Each is one number of the daemon's status. */
static const struct metric gauges[] = {
    {"uptime_seconds", "gauge", "Time since the daemon started.", NULL, "uptime"},
    {"sessions", "gauge", "Handles that clients have open.", NULL, "sessions"},
    {"running_tasks", "gauge", "Tasks that have a worker.", "tasks", "running"},
    {"queued_tasks", "gauge", "Tasks that wait for a worker.", "tasks", "queued"},
    {"waiting_tasks", "gauge", "Tasks that wait for a commit.", "tasks", "waiting"},
    {"task_memory_bytes", "gauge", "Memory that tasks hold.", "memory", "tasks"},
};

static void print_label(FILE *stream, const char *name, json_t *value)
{
    fprintf(stream, "%s=\"", name);
    if (json_is_integer(value))
        fprintf(stream, "%lld", json_integer_value(value));
    for (const char *next = json_string_value(value); next && *next; next++) {
        if (strchr("\\\"\n", *next))
            fputc('\\', stream);
        fputc(*next == '\n' ? 'n' : *next, stream);
    }
    fputc('"', stream);
}

static void print_line(FILE *stream, const struct metric *metric, json_t *entry)
{
    json_t *value = json_object_get(entry, metric->value);

    if (!json_is_number(value))
        return;
    fprintf(stream, "shore_%s", metric->name);
    for (const char *const *label = metric->labels; *label; label++) {
        fputc(label == metric->labels ? '{' : ',', stream);
        print_label(stream, *label, json_object_get(entry, *label));
    }
    fprintf(stream, "%s %.17g\n", *metric->labels ? "}" : "", json_number_value(value));
}

static void print_heading(FILE *stream, const struct metric *metric)
{
    fprintf(stream, "# HELP shore_%s %s\n# TYPE shore_%s %s\n", metric->name, metric->help, metric->name, metric->type);
}

char *metrics_format(json_t *report)
{
    json_t *daemon = json_object_get(report, "daemon");
    char *text = NULL;
    size_t size;

    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return NULL;

    for (const struct metric *metric = metrics; metric < metrics + SHORE_COUNT(metrics); metric++) {
        json_t *list = json_object_get(report, metric->list);
        print_heading(stream, metric);
        for (size_t i = 0; i < json_array_size(list); i++)
            print_line(stream, metric, json_array_get(list, i));
    }
    for (const struct metric *gauge = gauges; gauge < gauges + SHORE_COUNT(gauges); gauge++) {
        print_heading(stream, gauge);
        print_line(stream, gauge, gauge->list ? json_object_get(daemon, gauge->list) : daemon);
    }

    bool complete = !ferror(stream);
    if (fclose(stream) == 0 && complete)
        return text;
    free(text);
    return NULL;
}
