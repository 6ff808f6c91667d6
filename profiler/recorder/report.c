/* A profile as the operation `profile` reports it. */
#include <sys/param.h>

#include "recorder.h"

/* Like the other functions here, returns nonzero if memory ran out. */
static int add_figure(const shore_host *host, json_t *figures, struct series *series, double now)
{
    const struct kind *kind = &series->kind;
    struct estimate estimate = series_estimate(series, now);
    unsigned writers = 0;

    for (size_t i = 0; i < series->count; i++)
        writers = MAX(writers, MAX(series->samples[i].writers, series->samples[i].mpi_size));

    json_t *figure = json_pack("{s:o, s:o, s:s, s:I, s:I}", "operation", host->text_to_json(kind->operation), "backend",
                               host->text_to_json(kind->backend), "ack", kind->durable ? "durable" : "committed",
                               "size", (json_int_t)1 << kind->size_class, "writers", (json_int_t)writers);
    int failed = json_object_update_new(figure, estimate_to_json(&estimate, now));
    return failed | json_array_append_new(figures, figure);
}

static int compare_kinds(const void *one, const void *other)
{
    const struct kind *first = &((const struct series *)one)->kind;
    const struct kind *second = &((const struct series *)other)->kind;
    int order[] = {strcmp(second->operation, first->operation), first->durable - second->durable,
                   (int)first->size_class - (int)second->size_class, strcmp(first->backend, second->backend)};
    size_t deciding = 0;

    while (deciding + 1 < SHORE_COUNT(order) && order[deciding] == 0)
        deciding++;
    return order[deciding];
}

static int add_figures(const struct shore_profile *profile, shore_task *task, json_t *figures)
{
    struct series *all = NULL;
    size_t count = 0;
    int failed = 0;

    for (size_t i = 0; i < SIZE_CLASSES; i++) {
        for (const struct series *series = profile->series[i]; series; series = series->next) {
            all = task->host->grow(task->arena, all, count, sizeof *all);
            if (!all)
                return -1;
            all[count++] = *series;
        }
    }
    if (all)
        qsort(all, count, sizeof *all, compare_kinds);
    for (size_t i = 0; i < count; i++)
        failed |= add_figure(task->host, figures, &all[i], unix_time());
    return failed;
}

static int add_tally(const shore_host *host, json_t *report, const struct tally *tally)
{
    const struct amounts *total = &tally->total;
    json_t *operation = host->text_to_json(tally->operation);

    if (*tally->stage)
        return json_array_append_new(json_object_get(report, "stages"),
                                     json_pack("{s:o, s:o, s:I, s:f}", "operation", operation, "stage",
                                               host->text_to_json(tally->stage), "tasks", (json_int_t)total->tasks,
                                               "seconds", total->seconds));
    return json_array_append_new(json_object_get(report, "totals"),
                                 json_pack("{s:o, s:o?, s:I, s:I, s:I, s:f}", "operation", operation, "backend",
                                           *tally->backend ? host->text_to_json(tally->backend) : NULL, "tasks",
                                           (json_int_t)total->tasks, "failures", (json_int_t)total->failures, "bytes",
                                           (json_int_t)total->bytes, "seconds", total->seconds));
}

/* A backend that has left the configuration would never get the put that ends its outage. */
static int add_outage(const shore_task *task, json_t *outages, const struct outage *outage)
{
    const shore_host *host = task->host;

    if (outage->respite == 0 || !task->core->is_configured(task->core, outage->backend))
        return 0;
    return json_array_append_new(outages,
                                 json_pack("{s:s, s:I, s:o}", "backend", outage->backend, "time",
                                           (json_int_t)outage->time, "error", host->text_to_json(outage->error)));
}

static int fill_report(const struct recorder *recorder, shore_task *task)
{
    const struct shore_profile *profile = &recorder->profile;
    const shore_host *host = task->host;
    json_t *report = task->reply;

    int failed = json_object_update_new(
        report, json_pack("{s:[], s:[], s:[], s:[], s:{s:o?, s:o?}}", "figures", "totals", "stages", "outages",
                          "database", "path", *recorder->path ? host->text_to_json(recorder->path) : NULL, "error",
                          *recorder->trouble ? host->text_to_json(recorder->trouble) : NULL));
    failed |= add_figures(profile, task, json_object_get(report, "figures"));
    for (const struct tally *tally = profile->tallies; tally; tally = tally->next)
        failed |= add_tally(host, report, tally);
    for (const struct outage *outage = profile->outages; outage; outage = outage->next)
        failed |= add_outage(task, json_object_get(report, "outages"), outage);
    return failed;
}

/* Asking the catalogue also shows a monitor that the store can be used. */
static shore_status report_backends(shore_task *task)
{
    json_t *list = json_array();
    const char **backends = NULL;
    size_t count = 0;

    shore_status status = shore_answer(task, "backends", list);
    if (status == SHORE_OK)
        status = task->core->catalog->list_backends(task->core->catalog_instance, task->arena, &backends, &count);
    for (size_t i = 0; status == SHORE_OK && i < count; i++) {
        if (json_array_append_new(list, json_string(backends[i])) != 0)
            return shore_out_of_memory(task);
    }
    return status;
}

shore_status report_profile(struct recorder *recorder, shore_task *task)
{
    pthread_mutex_lock(&recorder->profile.mutex);
    int failed = fill_report(recorder, task);
    pthread_mutex_unlock(&recorder->profile.mutex);

    return failed ? shore_out_of_memory(task) : report_backends(task);
}
