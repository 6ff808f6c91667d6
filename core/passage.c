/* One task's way along a route. */
#include "passage.h"

#include "clock.h"

shore_status passage_run_step(struct passage *passage, size_t index, shore_task *task, double *seconds)
{
    const struct step *step = &passage->route->steps[index];
    struct stage *stage = step->stage;
    struct instance *instance = passage->own ? &passage->own[index] : &stage->instance;
    shore_status status = SHORE_OK;
    double start = clock_now();

    if (passage->own)
        status = instance_open(instance, &stage->descriptor.plugin, task->host, stage->settings);
    if (status == SHORE_OK)
        status = instance_enter(instance);
    if (status == SHORE_OK) {
        passage->ran[index] = instance;
        status = step->role->run(instance->state, task);
        instance_leave(instance);
    }

    /* Every other step comes after the first, which gives the rights. */
    if (status == SHORE_OK && index == 0 && task->client)
        status = task->client->route(task->client, task);
    *seconds = clock_now() - start;
    return status;
}

shore_status passage_end(struct passage *passage, shore_task *task, shore_status status)
{
    struct failure failure;

    /* Cleaning up can fail too, and must not take the place of the cause. */
    failure.status = SHORE_OK;
    failure_keep(&failure, status);

    for (size_t index = passage->route->count; index-- > 0;) {
        const shore_stage *descriptor = &passage->route->steps[index].stage->descriptor;
        struct instance *instance = passage->ran[index];

        if (instance && descriptor->finish && instance_enter(instance) == SHORE_OK) {
            descriptor->finish(instance->state, task, status);
            instance_leave(instance);
        }
        if (passage->own)
            instance_close(&passage->own[index]);
    }
    return failure_raise(&failure);
}
