/* Runs the steps of a graph, each as soon as those before it have ended.
 *
 * A thread that takes a step while another is ready starts a thread for that. Steps may wait on a client or a disk, so
 * the pool, which is as wide as the cores, would not do. Each step has a copy of the task, and needs no lock.
 */
#include "branches.h"

#include "arena.h"
#include "clock.h"
#include "idle.h"
#include "thread.h"

/* Later steps keep pointers into it, so it lasts until the task ends. */
struct copy {
    shore_task before;
    shore_task task;
};

struct branches {
    struct passage *passage;
    shore_task *task;
    json_t *profiling;
    double timeout;
    struct idle_observer observer;
    pthread_mutex_t mutex;
    step_set begun;
    step_set ended;
    struct failure failure;
    pthread_t threads[ROUTE_MAX_STEPS];
    size_t thread_count;
    struct copy copies[ROUTE_MAX_STEPS];
    shore_arena arenas[ROUTE_MAX_STEPS];
};

static bool find_ready(const struct branches *branches, size_t *index)
{
    const struct route *route = branches->passage->route;

    if (branches->failure.status != SHORE_OK || branches->task->concluded)
        return false;
    for (*index = 0; *index < route->count; ++*index) {
        if (!(branches->begun & step_bit(*index)) && !(route->steps[*index].after & ~branches->ended))
            return true;
    }
    return false;
}

static shore_status make_copy(struct branches *branches, size_t index)
{
    struct copy *copy = &branches->copies[index];

    copy->before = copy->task = *branches->task;
    copy->before.dictionary = shore_json_copy(branches->task->dictionary);
    copy->before.reply = shore_json_copy(branches->task->reply);
    if (json_object_set_new(copy->before.dictionary, "profiling", shore_json_copy(branches->profiling)) != 0) {
        copy->task.dictionary = copy->task.reply = NULL;
        return fail_memory();
    }

    copy->task.arena = &branches->arenas[index];
    copy->task.dictionary = shore_json_copy(copy->before.dictionary);
    copy->task.reply = shore_json_copy(copy->before.reply);
    return copy->task.dictionary && copy->task.reply ? SHORE_OK : fail_memory();
}

static int merge_values(json_t *target, json_t *before, json_t *after)
{
    const char *key;
    json_t *value;
    int failed = 0;

    json_object_foreach(after, key, value) {
        if (value != json_object_get(before, key))
            failed |= json_object_set(target, key, value);
    }
    json_object_foreach(before, key, value) {
        if (after && !json_object_get(after, key))
            json_object_del(target, key);
    }
    return failed;
}

#define MERGE(field) (task->field = copy->task.field != copy->before.field ? copy->task.field : task->field)

static shore_status merge(shore_task *task, const struct copy *copy)
{
    MERGE(may_see);
    MERGE(request);
    MERGE(stream);
    MERGE(view);
    MERGE(pin);
    MERGE(pinned);
    MERGE(writing);
    MERGE(changed);
    MERGE(urgency);
    MERGE(profile);
    MERGE(candidates);
    MERGE(inner);
    MERGE(concluded);
    MERGE(object);

    int failed = merge_values(task->dictionary, copy->before.dictionary, copy->task.dictionary);
    failed |= merge_values(task->reply, copy->before.reply, copy->task.reply);
    return failed ? fail_memory() : SHORE_OK;
}

/* Called with the mutex held, which it lets go of meanwhile. */
static void run_step(struct branches *branches, size_t index)
{
    struct copy *copy = &branches->copies[index];
    double seconds = 0;

    shore_status status = make_copy(branches, index);
    if (status == SHORE_OK) {
        pthread_mutex_unlock(&branches->mutex);
        status = passage_run_step(branches->passage, index, &copy->task, &seconds);
        pthread_mutex_lock(&branches->mutex);
    }
    failure_keep(&branches->failure, status);
    failure_keep(&branches->failure, merge(branches->task, copy));

    const char *name = branches->passage->route->steps[index].stage->name;
    json_object_set_new_nocheck(branches->profiling, name, json_real(seconds));
    branches->ended |= step_bit(index);
}

/* If no thread can be started, the branches run one after the other. */
static void *run_ready(void *argument)
{
    struct branches *branches = argument;
    SHORE_LOCKED(&branches->mutex);

    clock_set_timeout(branches->timeout);
    idle_observe(branches->observer);
    for (size_t index, other; find_ready(branches, &index);) {
        branches->begun |= step_bit(index);
        if (find_ready(branches, &other) &&
            thread_start(&branches->threads[branches->thread_count], "shore-branch", run_ready, branches) == SHORE_OK)
            branches->thread_count++;
        run_step(branches, index);
    }
    return NULL;
}

static void join_threads(struct branches *branches)
{
    SHORE_LOCKED(&branches->mutex);

    for (size_t i = 0; i < branches->thread_count; i++) {
        pthread_mutex_unlock(&branches->mutex);
        pthread_join(branches->threads[i], NULL);
        pthread_mutex_lock(&branches->mutex);
    }
}

shore_status branches_run(struct passage *passage, shore_task *task, json_t *profiling)
{
    struct branches branches = {passage, task, profiling, clock_timeout(), idle_observer(), PTHREAD_MUTEX_INITIALIZER};

    run_ready(&branches);
    join_threads(&branches);
    shore_status status = passage_end(passage, task, failure_raise(&branches.failure));

    for (size_t i = 0; i < passage->route->count; i++) {
        json_decref(branches.copies[i].before.dictionary);
        json_decref(branches.copies[i].before.reply);
        json_decref(branches.copies[i].task.dictionary);
        json_decref(branches.copies[i].task.reply);
        arena_adopt(task->arena, &branches.arenas[i]);
    }
    return status;
}
