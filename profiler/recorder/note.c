/* Adds a task that has ended to the profile. */
#include "recorder.h"

/* The one that a get has read from, or "" if there are several. */
static const char *backend_read(const shore_view *view)
{
    const char *backend = "";

    for (size_t i = 0; view && i < view->count; i++) {
        const shore_extent *extent = view->placements[i].extent;
        const char *own = extent->copy_backend ? extent->copy_backend : extent->backend;

        if (i > 0 && strcmp(own, backend) != 0)
            return "";
        backend = own;
    }
    return backend;
}

static const char *backend_written(const shore_candidates *candidates)
{
    return candidates && candidates->taken ? candidates->taken->backend : "";
}

static void add_to(struct tally *tally, struct amounts amounts)
{
    if (!tally)
        return;
    tally->total = amounts_add(tally->total, amounts);
    tally->unsaved = amounts_add(tally->unsaved, amounts);
}

/* Returns their sum. */
static double note_stages(struct shore_profile *profile, const char *operation, json_t *stages)
{
    const char *stage;
    json_t *seconds;
    double sum = 0;

    json_object_foreach(stages, stage, seconds) {
        add_to(profile_tally(profile, operation, stage, ""), (struct amounts){1, .seconds = json_real_value(seconds)});
        sum += json_real_value(seconds);
    }
    return sum;
}

/* Returns the time that they cost. A backend that is full says so at once, and may have room for the next put. */
static double note_refusals(struct shore_profile *profile, const char *operation, const shore_candidates *candidates)
{
    double lost = 0;

    for (size_t i = 0; candidates && i < candidates->count && candidates->all[i].refusal != SHORE_OK; i++) {
        const shore_candidate *refused = &candidates->all[i];

        add_to(profile_tally(profile, operation, "", refused->backend), (struct amounts){1, 1, 0, refused->seconds});
        if (refused->refusal != SHORE_NO_SPACE && refused->refusal != SHORE_UNSUPPORTED &&
            refused->refusal != SHORE_TOO_LARGE)
            profile_note_failure(profile, refused->backend, refused->error, refused->seconds);
        lost += refused->seconds;
    }
    return lost;
}

static void note_sample(struct recorder *recorder, const shore_task *task, struct kind kind, struct amounts amounts)
{
    double now = unix_time();
    struct sample sample = {
        .time = now,
        .seconds = amounts.seconds,
        .storing = task->candidates && task->candidates->taken ? task->candidates->taken->seconds : amounts.seconds,
        .bytes = task->cells->size,
        .datatype = task->cells->datatype,
        .writers = recorder->putting + (now < recorder->others_counted + WRITER_LIFE ? recorder->other_writers : 0),
        .mpi_size = (unsigned)json_integer_value(json_object_get(task->sender, "mpi_size")),
        .stages = json_incref(json_object_get(task->dictionary, "profiling")),
    };

    kind.size_class = size_class_of(sample.bytes);
    profile_add_sample(&recorder->profile, kind, sample);
}

void note_task(struct recorder *recorder, const shore_task *task, const char *operation, bool succeeded)
{
    struct shore_profile *profile = &recorder->profile;
    const shore_candidates *candidates = task->candidates;
    bool getting = strcmp(operation, "get") == 0;
    const char *backend = getting ? backend_read(task->view) : backend_written(candidates);
    struct amounts amounts = {1, !succeeded, succeeded && task->cells ? (double)task->cells->size : 0};

    amounts.seconds = note_stages(profile, operation, json_object_get(task->dictionary, "profiling"));
    amounts.seconds -= note_refusals(profile, operation, candidates);
    if (!candidates || candidates->taken || candidates->all->refusal == SHORE_OK)
        add_to(profile_tally(profile, operation, "", backend), amounts);
    if (!task->cells || amounts.bytes == 0 || amounts.seconds <= 0 || !*backend)
        return;

    note_sample(recorder, task, (struct kind){operation, backend, !getting && task->request->durable}, amounts);
    if (!getting)
        profile_note_success(profile, backend);
}
