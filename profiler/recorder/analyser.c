/* The thread that saves a handle's measurements, and merges those of other handles into its profile.
 *
 * No other thread writes the database, so neither a slow disk nor the signal of a file size limit reaches a caller.
 */
#include "database.h"

static bool await_turn(struct recorder *recorder)
{
    pthread_mutex_t *mutex = &recorder->profile.mutex;
    struct timespec turn;

    pthread_mutex_lock(mutex);
    while (!recorder->unsaved && !recorder->stopping)
        pthread_cond_wait(&recorder->wake, mutex);

    clock_gettime(CLOCK_MONOTONIC, &turn);
    turn.tv_sec++;
    for (int timed_out = 0; !timed_out && !recorder->stopping;)
        timed_out = pthread_cond_clockwait(&recorder->wake, mutex, CLOCK_MONOTONIC, &turn);

    bool any = recorder->unsaved;
    recorder->unsaved = false;
    pthread_mutex_unlock(mutex);
    return any;
}

static void *analyse(void *argument)
{
    struct recorder *recorder = argument;

    while (await_turn(recorder))
        database_save(recorder);
    return NULL;
}

void analyser_notify(struct recorder *recorder)
{
    if (recorder->unsaved || !*recorder->path)
        return;
    recorder->unsaved = true;
    if (recorder->running)
        pthread_cond_signal(&recorder->wake);
    else
        recorder->running =
            recorder->host->start_thread(&recorder->thread, "shore-analyse", analyse, recorder) == SHORE_OK;
}

void analyser_stop(struct recorder *recorder)
{
    pthread_mutex_lock(&recorder->profile.mutex);
    recorder->stopping = true;
    pthread_cond_signal(&recorder->wake);
    pthread_mutex_unlock(&recorder->profile.mutex);

    if (recorder->running)
        pthread_join(recorder->thread, NULL);
}
