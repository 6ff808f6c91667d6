/* What all parts of the router share. */
#include "cluster.h"

#include <unistd.h>

enum {
    LONGEST_PAUSE_US = 10000
};

shore_identity random_identity(void)
{
    shore_identity identity;

    snprintf(identity.text, sizeof identity.text, "%08x%08x", arc4random(), arc4random() | 1);
    return identity;
}

void note_chore(const struct cluster *cluster, shore_status status)
{
    if (status != SHORE_OK && status != SHORE_UNREACHABLE)
        cluster->host->log(cluster->host, SHORE_LOG_WARNING, "tidying the cluster: %s", cluster->host->error());
}

bool pause_until(struct cluster *cluster, double until)
{
    if (cluster->closing || cluster->host->now() >= until)
        return false;

    cluster->node->idle(true);
    usleep(arc4random_uniform(LONGEST_PAUSE_US));
    cluster->node->idle(false);
    return true;
}

bool wait_until(struct cluster *cluster, pthread_cond_t *condition, pthread_mutex_t *mutex, double until)
{
    struct timespec deadline = shore_timespec(until);

    cluster->node->idle(true);
    bool woken = pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &deadline) == 0;
    cluster->node->idle(false);
    return woken;
}
