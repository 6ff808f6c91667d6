/* All that a handle knows of how its store performs. */
#include "profile.h"

#include <sys/param.h>

/* A backend that fails is left alone for at least so many seconds, and so many times what the failure cost. */
#define LEAST_RESPITE 1.0
#define RESPITE_PER_SECOND_LOST 20

static void destroy_series(struct series *series)
{
    for (size_t i = 0; i < series->count; i++)
        json_decref(series->samples[i].stages);
    free((char *)series->kind.operation);
    free((char *)series->kind.backend);
    free(series);
}

static void destroy_tally(struct tally *tally)
{
    free(tally->operation);
    free(tally->stage);
    free(tally->backend);
    free(tally);
}

void profile_clear(struct shore_profile *profile)
{
    for (size_t i = 0; i < SIZE_CLASSES; i++) {
        for (struct series *series; (series = profile->series[i]); destroy_series(series))
            profile->series[i] = series->next;
    }
    for (struct tally *tally; (tally = profile->tallies); destroy_tally(tally))
        profile->tallies = tally->next;
    for (struct outage *outage; (outage = profile->outages); free(outage)) {
        profile->outages = outage->next;
        free(outage->backend);
    }
}

struct series *profile_find_series(const struct shore_profile *profile, struct kind kind)
{
    struct series *series = profile->series[kind.size_class];

    while (series && (series->kind.durable != kind.durable || strcmp(series->kind.backend, kind.backend) != 0 ||
                      strcmp(series->kind.operation, kind.operation) != 0))
        series = series->next;
    return series;
}

static struct series *add_series(struct shore_profile *profile, struct kind kind)
{
    struct series *series = calloc(1, sizeof *series);
    if (!series)
        return NULL;

    series->kind = (struct kind){strdup(kind.operation), strdup(kind.backend), kind.durable, kind.size_class};
    if (!series->kind.operation || !series->kind.backend) {
        destroy_series(series);
        return NULL;
    }
    series->next = profile->series[kind.size_class];
    profile->series[kind.size_class] = series;
    return series;
}

void profile_add_sample(struct shore_profile *profile, struct kind kind, struct sample sample)
{
    struct series *series = profile_find_series(profile, kind);

    if (!series)
        series = add_series(profile, kind);
    if (series)
        series_add(series, sample);
    else
        json_decref(sample.stages);
}

static bool is_tally_of(const struct tally *tally, const char *operation, const char *stage, const char *backend)
{
    return tally && strcmp(tally->stage, stage) == 0 && strcmp(tally->operation, operation) == 0 &&
           strcmp(tally->backend, backend) == 0;
}

static struct tally *new_tally(const char *operation, const char *stage, const char *backend)
{
    struct tally *tally = malloc(sizeof *tally);
    if (!tally)
        return NULL;

    *tally = (struct tally){NULL, strdup(operation), strdup(stage), strdup(backend)};
    if (tally->operation && tally->stage && tally->backend)
        return tally;
    destroy_tally(tally);
    return NULL;
}

/* Tasks ask for their stages in the order in which the first of them added those, so the next is mostly the one. */
struct tally *profile_tally(struct shore_profile *profile, const char *operation, const char *stage,
                            const char *backend)
{
    struct tally **link = profile->last_found ? &profile->last_found->next : &profile->tallies;

    if (!is_tally_of(*link, operation, stage, backend)) {
        link = &profile->tallies;
        while (*link && !is_tally_of(*link, operation, stage, backend))
            link = &(*link)->next;
    }
    if (!*link)
        *link = new_tally(operation, stage, backend);
    profile->last_found = *link;
    return *link;
}

const struct outage *profile_find_outage(const struct shore_profile *profile, const char *backend)
{
    const struct outage *outage = profile->outages;

    while (outage && (outage->respite == 0 || strcmp(outage->backend, backend) != 0))
        outage = outage->next;
    return outage;
}

struct outage *profile_outage(struct shore_profile *profile, const char *backend)
{
    for (struct outage *outage = profile->outages; outage; outage = outage->next) {
        if (strcmp(outage->backend, backend) == 0)
            return outage;
    }

    struct outage *outage = calloc(1, sizeof *outage);
    char *name = strdup(backend);
    if (!outage || !name) {
        free(outage);
        free(name);
        return NULL;
    }
    *outage = (struct outage){profile->outages, name};
    profile->outages = outage;
    return outage;
}

void profile_note_failure(struct shore_profile *profile, const char *backend, const char *error, double seconds)
{
    struct outage *outage = profile_outage(profile, backend);
    double now = unix_time();

    /* Puts that were under way together are one failure. */
    if (!outage || now < outage->time + outage->respite)
        return;
    outage->time = now;
    outage->respite = MAX(2 * outage->respite, MAX(LEAST_RESPITE, RESPITE_PER_SECOND_LOST * seconds));
    outage->respite = MIN(outage->respite, LONGEST_RESPITE);
    snprintf(outage->error, sizeof outage->error, "%s", error);
    outage->unsaved = true;
}

void profile_note_success(struct shore_profile *profile, const char *backend)
{
    struct outage *outage = profile_find_outage(profile, backend) ? profile_outage(profile, backend) : NULL;

    if (outage)
        *outage = (struct outage){outage->next, outage->backend, unix_time(), .unsaved = true};
}
