/* Writes to the database what a handle has measured since the last time. */
#include "database.h"

/* In seconds. By then a sample has a twentieth of its weight. */
#define OLDEST_SAMPLE (30 * 24 * 3600.0)

#define OF_KIND "size_class = ?1 AND backend = ?2 AND operation = ?3 AND durable = ?4"

/* Copies, so that no task waits while they are written. Their names last as long as the profile. */
struct unsaved {
    const shore_host *host;
    shore_arena arena;
    struct series *series;
    struct tally *tallies;
    struct outage *outages;
    bool has_put;
};

static void take_series(struct unsaved *unsaved, struct series *series)
{
    struct series fresh = {unsaved->series, series->kind};

    for (size_t i = 0; i < series->count; i++) {
        if (series->samples[i].stages)
            fresh.samples[fresh.count++] = series->samples[i];
    }

    struct series *copy = fresh.count > 0 ? unsaved->host->duplicate(&unsaved->arena, &fresh, sizeof fresh) : NULL;
    for (size_t i = 0; copy && i < series->count; i++)
        series->samples[i].stages = NULL;
    unsaved->series = copy ? copy : unsaved->series;
}

static void take_unsaved(struct recorder *recorder, struct unsaved *unsaved)
{
    struct shore_profile *profile = &recorder->profile;
    const shore_host *host = recorder->host;
    struct tally **last = &unsaved->tallies;

    pthread_mutex_lock(&profile->mutex);
    for (size_t i = 0; i < SIZE_CLASSES; i++) {
        for (struct series *series = profile->series[i]; series; series = series->next)
            take_series(unsaved, series);
    }
    for (struct tally *tally = profile->tallies; tally; tally = tally->next) {
        if (tally->unsaved.tasks > 0 && (*last = host->duplicate(&unsaved->arena, tally, sizeof *tally))) {
            last = &(*last)->next;
            *last = NULL;
            tally->unsaved = (struct amounts){0};
        }
    }
    for (struct outage *outage = profile->outages; outage; outage = outage->next) {
        struct outage *copy = outage->unsaved ? host->duplicate(&unsaved->arena, outage, sizeof *outage) : NULL;
        if (copy) {
            copy->next = unsaved->outages;
            unsaved->outages = copy;
            outage->unsaved = false;
        }
    }
    unsaved->has_put = recorder->has_put;
    recorder->has_put = false;
    pthread_mutex_unlock(&profile->mutex);
}

static void save_sample(struct visit *visit, const struct kind *kind, const struct sample *sample)
{
    SHORE_AUTO_FREE char *stages = shore_json_text(sample->stages, JSON_COMPACT | JSON_REAL_PRECISION(3));

    visit_bind(visit, "ifssiiiffsiis", visit->recorder->origin, sample->time, kind->operation, kind->backend,
               (int64_t)kind->durable, (int64_t)kind->size_class, (int64_t)sample->bytes, sample->seconds,
               sample->storing, shore_datatype_name(sample->datatype), (int64_t)sample->writers,
               (int64_t)sample->mpi_size, stages);
    visit_step(visit);
    json_decref(sample->stages);
}

static void save_samples(struct visit *visit, const struct series *first)
{
    if (!first)
        return;
    visit_prepare(visit, "INSERT INTO samples VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?)");
    for (const struct series *series = first; series; series = series->next) {
        for (size_t i = series->count; i-- > 0;)
            save_sample(visit, &series->kind, &series->samples[i]);
    }

    visit_prepare(visit, "DELETE FROM samples WHERE " OF_KIND " AND time <= (SELECT time FROM samples WHERE " OF_KIND
                         " ORDER BY time DESC LIMIT 1 OFFSET ?5)");
    for (const struct series *series = first; series; series = series->next) {
        const struct kind *kind = &series->kind;
        visit_bind(visit, "issii", (int64_t)kind->size_class, kind->backend, kind->operation, (int64_t)kind->durable,
                   (int64_t)SERIES_SAMPLES);
        visit_step(visit);
    }

    visit_prepare(visit, "DELETE FROM samples WHERE id < (SELECT id FROM samples WHERE time > ? ORDER BY id LIMIT 1)");
    visit_bind(visit, "f", unix_time() - OLDEST_SAMPLE);
    visit_step(visit);
}

static void save_tallies(struct visit *visit, const struct tally *first)
{
    visit_prepare(visit,
                  "INSERT INTO tallies VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE"
                  " SET tasks = tasks + ?4, failures = failures + ?5, bytes = bytes + ?6, seconds = seconds + ?7");
    for (const struct tally *tally = first; tally; tally = tally->next) {
        const struct amounts *added = &tally->unsaved;
        visit_bind(visit, "sssffff", tally->operation, tally->stage, tally->backend, added->tasks, added->failures,
                   added->bytes, added->seconds);
        visit_step(visit);
    }
}

static void save_outages(struct visit *visit, const struct outage *first)
{
    for (const struct outage *outage = first; outage; outage = outage->next) {
        visit_prepare(visit, "REPLACE INTO outages VALUES (?, ?, ?, ?)");
        visit_bind(visit, "sffs", outage->backend, outage->time, outage->respite, outage->error);
        visit_step(visit);
    }
}

static void announce_writer(struct visit *visit)
{
    double now = unix_time();

    visit_prepare(visit, "DELETE FROM writers WHERE abs(time - ?) > ?");
    visit_bind(visit, "ff", now, WRITER_LIFE);
    visit_step(visit);
    visit_prepare(visit, "REPLACE INTO writers VALUES (?, ?)");
    visit_bind(visit, "if", visit->recorder->origin, now);
    visit_step(visit);
}

void save_profile(struct visit *visit)
{
    struct recorder *recorder = visit->recorder;
    struct unsaved unsaved = {recorder->host};

    /* If the database is only busy, they wait for the next time. */
    if (visit->code != SQLITE_OK)
        return;
    take_unsaved(recorder, &unsaved);
    save_samples(visit, unsaved.series);
    save_tallies(visit, unsaved.tallies);
    save_outages(visit, unsaved.outages);
    if (unsaved.has_put && !recorder->stopping)
        announce_writer(visit);
    recorder->host->clear(&unsaved.arena);
}
