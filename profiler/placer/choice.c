/* Chooses among backends by their measured speed, and now and then gives a put to another, to keep that true. */
#include <math.h>
#include <sys/param.h>

#include "placer.h"

/* A rival takes the favourite's place when it typically needs less than this part of that one's good puts. Changing
 * between equals would only cost files and warm caches. */
#define MARGIN 0.97

/* What trials may cost: a part of the time that puts take, and a smaller one of the time between them. */
#define TRIAL_SHARE 0.01
#define IDLE_SHARE 0.0002
#define STARTING_TIME 0.1 /* seconds that a backend's first put may take, for a connection or a worker */
#define MOST_TRIALS 0.05  /* of all puts, for one rival */

/* A backend that refuses a put, as when it is full, rests for so many seconds and so many times what that cost. */
#define LEAST_REST 1.0
#define REST_PER_SECOND_LOST 50

/* Loading the HDF5 library takes up to so many seconds, which is more than a short job could gain from it. A handle
 * saves up for that with a part of its puts' time, and with all that the measurements say that it has forgone. */
#define LOADING_TIME 0.05
#define SAVING_SHARE 0.01

/* Smaller puts save that up so slowly that they can leave it to the analyser to recall earlier measurements. */
#define DECISIVE_SIZE SHORE_MIB(16)

static void consult_profile(struct shore_profile *profile, const struct wish *wish, struct contender *contender)
{
    struct kind kind = {"put", contender->backend, wish->durable, size_class_of(MAX(wish->size, 1))};
    double now = unix_time();

    pthread_mutex_lock(&profile->mutex);
    const struct outage *outage = profile_find_outage(profile, contender->backend);
    if (outage)
        contender->standing = now < outage->time + outage->respite ? STANDING_FAILED : STANDING_SUSPECT;
    contender->estimate = series_estimate(profile_find_series(profile, kind), now);
    pthread_mutex_unlock(&profile->mutex);

    contender->seconds = pace_seconds(contender->estimate.pace, wish->size);
}

struct contender choice_assess(const shore_task *task, const struct wish *wish, const char *backend)
{
    struct contender contender = {backend};

    if (task->profile)
        consult_profile(task->profile, wish, &contender);
    if (!task->core->is_worth_trying(task->core, backend, true))
        contender.standing = STANDING_FAILED;
    return contender;
}

static bool is_known(const struct contender *contender)
{
    return contender->standing == STANDING_FIT && contender->estimate.sure;
}

/* Whether one is to be tried before the other. Among equals the order of the configuration holds. */
static bool is_ahead(const struct contender *one, const struct contender *other)
{
    if (one->standing != other->standing)
        return one->standing < other->standing;
    if (one->estimate.sure != other->estimate.sure)
        return one->estimate.sure;
    return one->estimate.sure && one->seconds < other->seconds;
}

static double seconds_to_beat(const struct contender *favourite, const struct wish *wish)
{
    const struct estimate *estimate = &favourite->estimate;

    return MARGIN * (favourite->seconds - pace_seconds(estimate->pace - estimate->good_pace, wish->size));
}

static size_t find_favourite(const struct ranking *ranking, size_t former, const struct wish *wish)
{
    const struct contender *all = ranking->all;
    size_t best = 0;

    for (size_t i = 1; i < ranking->count; i++)
        best = is_ahead(&all[i], &all[best]) ? i : best;
    return is_known(&all[former]) && all[best].seconds > seconds_to_beat(&all[former], wish) ? former : best;
}

/* A rival that is barely slower counts as costing a whole put, since each trial also scatters a column. */
static double chance_of_trial(const struct contender *favourite, const struct contender *rival, size_t rivals,
                              double pause, bool warm)
{
    double allowance = TRIAL_SHARE * favourite->seconds + IDLE_SHARE * pause;
    double price = fmax(rival->seconds - favourite->seconds, favourite->seconds) + (warm ? 0 : STARTING_TIME);

    return fmin(allowance / (double)rivals / price, MOST_TRIALS);
}

/* Why the rival should get this put, or NULL. */
static const char *reason_for_trial(struct placer *placer, const struct ranking *ranking,
                                    const struct contender *favourite, const struct contender *rival,
                                    const struct wish *wish, double pause)
{
    if (rival->standing == STANDING_SUSPECT)
        return "retry";
    if (rival->standing != STANDING_FIT || !is_known(favourite))
        return NULL;
    if (!rival->estimate.sure)
        return "unmeasured";

    bool warm = placer->warm[rival - ranking->all];
    double change = pace_seconds(sample_pace(&rival->estimate.newest) - rival->estimate.pace, wish->size);
    if (warm && rival->seconds + change < seconds_to_beat(favourite, wish))
        return "trial";
    return erand48(placer->random) < chance_of_trial(favourite, rival, ranking->count - 1, pause, warm) ? "trial"
                                                                                                        : NULL;
}

static struct lane *lane_of(struct placer *placer, bool durable, uint64_t size)
{
    return &placer->lanes[durable][size_class_of(MAX(size, 1))];
}

/* Only one put at a time is risked, so that a server that hangs holds up no more. */
static size_t pick(struct placer *placer, const shore_task *task, const struct wish *wish, struct ranking *ranking)
{
    double now = task->host->now();
    struct lane *lane = lane_of(placer, wish->durable, wish->size);

    for (size_t i = 0; i < ranking->count; i++) {
        if (ranking->all[i].standing == STANDING_FIT && now < lane->resting_until[i])
            ranking->all[i].standing = STANDING_RESTING;
    }
    size_t favourite = find_favourite(ranking, lane->favourite, wish);
    double pause = lane->last_put > 0 ? now - lane->last_put : 0;

    ranking->reason = is_known(&ranking->all[favourite]) ? "fastest" : "unmeasured";
    if (!wish->measured)
        return favourite;
    lane->favourite = favourite;
    lane->last_put = now;

    for (size_t i = 0; !placer->trial && i < ranking->count; i++) {
        const char *reason =
            i == favourite ? NULL
                           : reason_for_trial(placer, ranking, &ranking->all[favourite], &ranking->all[i], wish, pause);
        if (reason) {
            ranking->reason = reason;
            placer->trial = task->request;
            return i;
        }
    }
    return favourite;
}

static double saved_by(const struct contender *awake, const struct contender *asleep)
{
    double forgone = awake->estimate.sure && asleep->estimate.sure ? MARGIN * awake->seconds - asleep->seconds : 0;

    return SAVING_SHARE * awake->seconds + fmax(forgone, 0);
}

/* The rest of a put, mostly its commit, is the same for all backends, and its ups and downs must not pass for theirs.
 */
static void add_common_time(struct ranking *ranking)
{
    double least = INFINITY;

    for (size_t i = 0; i < ranking->count; i++) {
        const struct estimate *estimate = &ranking->all[i].estimate;
        if (estimate->samples > 0)
            least = fmin(least, fmax(estimate->typical.seconds - estimate->typical.storing, 0));
    }
    for (size_t i = 0; i < ranking->count; i++)
        ranking->all[i].seconds += ranking->all[i].estimate.samples > 0 ? least : 0;
}

static void sort(struct ranking *ranking, size_t first)
{
    struct contender *all = ranking->all;
    struct contender chosen = all[first];

    memmove(all + 1, all, first * sizeof *all);
    all[0] = chosen;
    for (size_t i = 2; i < ranking->count; i++) {
        struct contender moved = all[i];
        size_t place = i;

        for (; place > 1 && is_ahead(&moved, &all[place - 1]); place--)
            all[place] = all[place - 1];
        all[place] = moved;
    }
}

void choice_rank(struct placer *placer, const shore_task *task, const struct wish *wish, struct ranking *ranking)
{
    const struct settings *settings = &placer->settings;
    struct contender *all = ranking->all;

    if (task->profile && (!settings->shipped || wish->size >= DECISIVE_SIZE))
        task->profile->recall(task->profile);
    for (ranking->count = 0; ranking->count < settings->backend_count; ranking->count++) {
        const char *backend = settings->backends[ranking->count];
        all[ranking->count] = choice_assess(task, wish, backend);
        if (wish->durable && !settings->shipped && backend_is_volatile(task->core, backend))
            all[ranking->count].standing = STANDING_VOLATILE;
    }
    add_common_time(ranking);

    pthread_mutex_lock(&placer->mutex);
    double savings = settings->shipped ? placer->savings + saved_by(&all[0], &all[1]) : LOADING_TIME;
    bool asleep = savings < LOADING_TIME && all[0].standing == STANDING_FIT;
    if (wish->measured)
        placer->savings = savings;
    if (asleep)
        all[1].standing = all[1].standing == STANDING_FAILED ? STANDING_FAILED : STANDING_ASLEEP;
    size_t first = pick(placer, task, wish, ranking);
    placer->warm[first] |= wish->measured;
    pthread_mutex_unlock(&placer->mutex);

    if (asleep)
        ranking->reason = "unrivalled";
    sort(ranking, first);
}

static void give_rest(struct placer *placer, const shore_task *task, const shore_candidate *refused)
{
    struct lane *lane = lane_of(placer, task->request->durable, task->cells->size);

    pthread_mutex_lock(&placer->mutex);
    for (size_t i = 0; i < placer->settings.backend_count; i++) {
        if (strcmp(placer->settings.backends[i], refused->backend) == 0)
            lane->resting_until[i] = task->host->now() + LEAST_REST + REST_PER_SECOND_LOST * refused->seconds;
    }
    pthread_mutex_unlock(&placer->mutex);
}

void choice_conclude(struct placer *placer, const shore_task *task)
{
    const shore_candidates *candidates = task->cells && !placer->settings.shipped ? task->candidates : NULL;

    /* The shipped pair share a disk, so one has room when the other has. */
    for (size_t i = 0; candidates && i < candidates->count && candidates->all[i].refusal != SHORE_OK; i++)
        give_rest(placer, task, &candidates->all[i]);
    if (task->request && placer->trial == task->request)
        placer->trial = NULL;
}
