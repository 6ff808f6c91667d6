/* An instance of a plugin, and the gate that keeps its thread model. */
#include "instance.h"

#include "clock.h"
#include "error.h"

/* All serialized plugins share one gate, because two of them may well use the same library. */
static pthread_mutex_t process_gate = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_once_t fork_handlers = PTHREAD_ONCE_INIT;

static void before_fork(void)
{
    pthread_mutex_lock(&process_gate);
}

static void after_fork_in_parent(void)
{
    pthread_mutex_unlock(&process_gate);
}

static void after_fork_in_child(void)
{
    process_gate = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

shore_status instance_open(struct instance *instance, const shore_plugin *plugin, const shore_host *host,
                           json_t *config)
{
    *instance = (struct instance){
        .plugin = plugin,
        .state = (void *)host,
        .own_gate = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
    };
    if (plugin->threads == SHORE_THREADS_INSTANCE) {
        instance->gate = &instance->own_gate;
    } else if (plugin->threads != SHORE_THREADS_PARALLEL) {
        pthread_once(&fork_handlers, watch_forks);
        instance->gate = &process_gate;
    }

    shore_status status = instance_enter(instance);
    if (status == SHORE_OK) {
        status = plugin->open ? plugin->open(host, config, &instance->state) : SHORE_OK;
        instance_leave(instance);
    }
    if (status != SHORE_OK)
        instance->plugin = NULL;
    return status;
}

void instance_close(struct instance *instance)
{
    if (instance->plugin && instance->plugin->close && instance_enter(instance) == SHORE_OK) {
        instance->plugin->close(instance->state);
        instance_leave(instance);
    }
    instance->plugin = NULL;
}

shore_status instance_enter(struct instance *instance)
{
    if (!instance->gate)
        return SHORE_OK;

    struct timespec deadline = clock_deadline();
    int number = pthread_mutex_clocklock(instance->gate, CLOCK_MONOTONIC, &deadline);
    if (number != 0)
        return fail_errno(number, "waiting for the %s \"%s\"", instance->plugin->kind, instance->plugin->name);
    return SHORE_OK;
}

void instance_leave(struct instance *instance)
{
    if (instance->gate)
        pthread_mutex_unlock(instance->gate);
}
