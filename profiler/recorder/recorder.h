/* The state of the recorder stage. */
#ifndef SHORE_RECORDER_RECORDER_H
#define SHORE_RECORDER_RECORDER_H

#include <limits.h>

#include <shore/builtin/services.h>

#include "../profile/profile.h"

/* In seconds. A handle counts as a writer for so long after it has said that it is one. */
#define WRITER_LIFE 2.0

struct recorder {
    struct shore_profile profile; /* first, so that the placer's pointer leads here; its mutex guards all below */
    const shore_host *host;
    const char *configured_path; /* or NULL */
    int64_t origin;              /* tells this handle's rows from those of others */
    atomic_uint putting;
    atomic_bool recalled;

    /* Set at the first task. "" if the profile is kept in memory alone. */
    char path[PATH_MAX];
    char trouble[512]; /* with the database the last time, or "" */
    int64_t loaded_through;
    unsigned other_writers;
    double others_counted; /* Unix time */
    bool has_put;          /* since the last saving */

    pthread_t thread;
    pthread_cond_t wake;
    bool running;
    bool unsaved;
    atomic_bool stopping;
};

/* note.c. The caller holds the mutex. */

void note_task(struct recorder *recorder, const shore_task *task, const char *operation, bool succeeded);

/* analyser.c */

/* The caller holds the mutex, and has just recorded something. */
void analyser_notify(struct recorder *recorder);
/* Waits until all is saved. */
void analyser_stop(struct recorder *recorder);

/* report.c and preview.c add to the task's reply. */

shore_status report_profile(struct recorder *recorder, shore_task *task);
shore_status preview_columns(shore_task *task);

#endif
