/* Takes a task to the daemon that owns its object. Only the home looks objects up: a peer that lacks one says so, and
 * the home is asked afresh. */
#include "routing.h"

#include <sys/param.h>
#include <unistd.h>

#include "call.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/options.h"
#include "locations.h"

enum {
    PROMPT_HOPS = 4, /* a stale cache here and at the home explain so many */
    PAUSE_US = 5000
};

/* The name of a unit in the cache. */
struct place {
    char name[SHORE_MAX_NAME + 1];
    const char *snapshot;
};

/* False if the task is the home's. */
static bool read_place(json_t *task, struct place *place)
{
    const char *doid = json_string_value(json_object_get(task, "doid"));
    const char *fragment = json_string_value(json_object_get(task, "fragment"));
    const char *as_of = json_string_value(json_object_get(task, "as_of"));
    bool draft = json_is_true(json_object_get(task, "draft"));

    if (!doid || (draft && !as_of && !options_say(task, "operation", "snapshot")) ||
        options_say(task, "operation", "locate"))
        return false;
    if (fragment && strchr(fragment, '/'))
        snprintf(place->name, sizeof place->name, "%s", fragment);
    else
        snprintf(place->name, sizeof place->name, "%.*s", (int)MIN(shore_top_level_length(doid), SHORE_MAX_NAME), doid);
    place->snapshot = draft ? NULL : as_of;
    return true;
}

static bool is_redirect(const struct job *job, shore_status status)
{
    return status == SHORE_ELSEWHERE && !json_object_get(job->reply, "partition") &&
           !json_object_get(job->reply, "carry");
}

/* Sets *node to the next to ask. */
static shore_status follow(struct remote *remote, const struct place *place, struct job *job, struct node **node)
{
    bool named = node_is_home(*node) && json_object_get(job->reply, "node");

    *node = &remote->home;
    shore_status status = named ? node_add(remote, job->reply, node) : SHORE_OK;
    if (status == SHORE_OK)
        locations_keep(remote->locations, place->name, place->snapshot, named ? (*node)->id.text : NULL);
    job_reset(job);
    return status;
}

static shore_status pursue(struct remote *remote, const struct place *place, struct job *job)
{
    struct node *node =
        remote->peers ? node_find(remote, locations_find(remote->locations, place->name, place->snapshot).text) : NULL;
    json_auto_t *wait = json_incref(json_object_get(job->dictionary, "wait"));
    double began = clock_now();
    double patience = MAX(clock_timeout(), WIRE_LEAST_PATIENCE) + json_number_value(wait);

    node = node ? node : &remote->home;
    shore_status status = call_run(remote, node, job, node_is_home(node) ? NULL : "redirected");
    for (int hops = 1; is_redirect(job, status); hops++) {
        if (hops > PROMPT_HOPS && clock_now() > began + patience)
            return fail(SHORE_UNREACHABLE, "no daemon would take the task in time: %s", error_message());
        if (hops > PROMPT_HOPS)
            usleep(PAUSE_US);

        if (json_number_value(wait) > 0)
            json_object_set_new(job->dictionary, "wait",
                                json_real(MAX(began + json_number_value(wait) - clock_now(), 0)));
        status = follow(remote, place, job, &node);
        if (status == SHORE_OK)
            status = call_run(remote, node, job, node_is_home(node) ? "afresh" : "redirected");
    }
    if (wait)
        json_object_set(job->dictionary, "wait", wait);
    return status;
}

static bool is_concerned(const struct node *node, bool flushing)
{
    for (const struct admission *admission = node->admission; admission && !node->gone;
         admission = admission->earlier) {
        if (flushing ? admission->unsynced : admission->drafted)
            return true;
    }
    return false;
}

/* A durable flush, or the dropping of a handle's own snapshot, is for each daemon that has something of the handle's.
 */
static shore_status visit_all(struct remote *remote, struct job *job, bool flushing)
{
    struct failure failure = {0};
    bool found = false;

    for (struct node *node = remote->peers; node; node = node->next) {
        shore_status status = is_concerned(node, flushing) ? call_run(remote, node, job, NULL) : SHORE_NOT_FOUND;
        found |= status == SHORE_OK;
        if (status != SHORE_NOT_FOUND && status != SHORE_ELSEWHERE)
            failure_keep(&failure, status);
        job_reset(job);
    }

    shore_status status = call_run(remote, &remote->home, job, NULL);
    failure_keep(&failure, status == SHORE_NOT_FOUND && found ? SHORE_OK : status);
    return failure_raise(&failure);
}

shore_status routing_run(struct remote *remote, struct job *job)
{
    json_t *task = job->dictionary;
    bool flushing = options_say(task, "operation", "flush") && options_say(task, "ack", "durable");
    struct place place;

    if (flushing || (options_say(task, "operation", "drop_snapshot") && json_is_true(json_object_get(task, "draft"))))
        return visit_all(remote, job, flushing);
    if (json_is_true(json_object_get(task, "local")) || !read_place(task, &place))
        return call_run(remote, &remote->home, job, NULL);

    shore_status status = options_adopt_timeout(task);
    return status == SHORE_OK ? pursue(remote, &place, job) : status;
}
