/* Runs a task along a route. */
#include "route.h"

#include "arena.h"
#include "branches.h"

static shore_status run_in_turn(struct passage *passage, shore_task *task, json_t *profiling)
{
    shore_status status = SHORE_OK;

    for (size_t index = 0; status == SHORE_OK && !task->concluded && index < passage->route->count; index++) {
        double seconds;
        status = passage_run_step(passage, index, task, &seconds);
        json_object_set_new_nocheck(profiling, passage->route->steps[index].stage->name, json_real(seconds));
    }
    return passage_end(passage, task, status);
}

shore_status route_run(const struct route *route, shore_task *task)
{
    struct passage passage = {route};
    json_t *profiling = json_object();

    if (json_object_set_new_nocheck(task->dictionary, "profiling", profiling) != 0)
        return fail_memory();
    if (route->dynamic) {
        passage.own = arena_allocate(task->arena, route->count * sizeof *passage.own);
        if (!passage.own)
            return SHORE_NO_MEMORY;
    }
    return route->branches ? branches_run(&passage, task, profiling) : run_in_turn(&passage, task, profiling);
}
