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

static void save_sample(struct transaction *transaction, const struct kind *kind, const struct sample *sample)
{
    SHORE_AUTO_FREE char *stages = shore_json_text(sample->stages, JSON_COMPACT | JSON_REAL_PRECISION(3));

    transaction_bind(transaction, "ifssiiiffsiis", transaction->recorder->origin, sample->time, kind->operation,
                     kind->backend, (int64_t)kind->durable, (int64_t)kind->size_class, (int64_t)sample->bytes,
                     sample->seconds, sample->storing, shore_datatype_name(sample->datatype), (int64_t)sample->writers,
                     (int64_t)sample->mpi_size, stages);
    transaction_step(transaction);
    json_decref(sample->stages);
}

static void save_samples(struct transaction *transaction, const struct series *first)
{
    if (!first)
        return;
    transaction_prepare(transaction,
                        "INSERT INTO samples VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?)");
    for (const struct series *series = first; series; series = series->next) {
        for (size_t i = series->count; i-- > 0;)
            save_sample(transaction, &series->kind, &series->samples[i]);
    }

    transaction_prepare(transaction,
                        "DELETE FROM samples WHERE " OF_KIND " AND time <= (SELECT time FROM samples WHERE " OF_KIND
                        " ORDER BY time DESC LIMIT 1 OFFSET ?5)");
    for (const struct series *series = first; series; series = series->next) {
        const struct kind *kind = &series->kind;
        transaction_bind(transaction, "issii", (int64_t)kind->size_class, kind->backend, kind->operation,
                         (int64_t)kind->durable, (int64_t)SERIES_SAMPLES);
        transaction_step(transaction);
    }

    transaction_prepare(transaction,
                        "DELETE FROM samples WHERE id < (SELECT id FROM samples WHERE time > ? ORDER BY id LIMIT 1)");
    transaction_bind(transaction, "f", unix_time() - OLDEST_SAMPLE);
    transaction_step(transaction);
}

static void save_tallies(struct transaction *transaction, const struct tally *first)
{
    transaction_prepare(
        transaction, "INSERT INTO tallies VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE"
                     " SET tasks = tasks + ?4, failures = failures + ?5, bytes = bytes + ?6, seconds = seconds + ?7");
    for (const struct tally *tally = first; tally; tally = tally->next) {
        const struct amounts *added = &tally->unsaved;
        transaction_bind(transaction, "sssffff", tally->operation, tally->stage, tally->backend, added->tasks,
                         added->failures, added->bytes, added->seconds);
        transaction_step(transaction);
    }
}

static void save_outages(struct transaction *transaction, const struct outage *first)
{
    for (const struct outage *outage = first; outage; outage = outage->next) {
        transaction_prepare(transaction, "REPLACE INTO outages VALUES (?, ?, ?, ?)");
        transaction_bind(transaction, "sffs", outage->backend, outage->time, outage->respite, outage->error);
        transaction_step(transaction);
    }
}

static void announce_writer(struct transaction *transaction)
{
    double now = unix_time();

    transaction_prepare(transaction, "DELETE FROM writers WHERE abs(time - ?) > ?");
    transaction_bind(transaction, "ff", now, WRITER_LIFE);
    transaction_step(transaction);
    transaction_prepare(transaction, "REPLACE INTO writers VALUES (?, ?)");
    transaction_bind(transaction, "if", transaction->recorder->origin, now);
    transaction_step(transaction);
}

void save_profile(struct transaction *transaction)
{
    struct recorder *recorder = transaction->recorder;
    struct unsaved unsaved = {recorder->host};

    /* If the database is only busy, they wait for the next time. */
    if (transaction->code != SQLITE_OK)
        return;
    take_unsaved(recorder, &unsaved);
    save_samples(transaction, unsaved.series);
    save_tallies(transaction, unsaved.tallies);
    save_outages(transaction, unsaved.outages);
    if (unsaved.has_put && !recorder->stopping)
        announce_writer(transaction);
    recorder->host->clear(&unsaved.arena);
}
