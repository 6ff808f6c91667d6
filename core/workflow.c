/* A workflow file: for each operation, the list of stages that its tasks pass through. */
#include "workflow.h"

#include "clock.h"
#include "error.h"
#include "json_file.h"
#include "loader.h"

static const struct json_key keys[] = {
    {"version", json_accepts_count, "1"},
    {"description", json_accepts_string, "a string"},
    {"operations", json_accepts_object, "an object with a list of stages for each operation"},
    {NULL},
};

static bool is_given(const struct route *route, const char *need)
{
    for (size_t i = 0; i < route->count; i++) {
        const char *gives = route->steps[i].role->gives;
        if (gives && strcmp(gives, need) == 0)
            return true;
    }
    return false;
}

static shore_status add_step(struct stages *stages, struct route *route, const char *name)
{
    struct stage *stage;

    if (!name)
        return fail(SHORE_BAD_CONFIG, "a stage is given by its name, as a string");
    shore_status status = stages_find(stages, name, &stage);
    if (status != SHORE_OK)
        return status;

    for (size_t i = 0; i < route->count; i++) {
        if (route->steps[i].stage == stage)
            return fail(SHORE_BAD_CONFIG, "the stage \"%s\" is listed twice", name);
    }
    const shore_role *role = stage_role(stage, route->operation);
    if (!role)
        return fail(SHORE_BAD_CONFIG, "the stage \"%s\" has no part in this operation", name);
    if (role->needs && !is_given(route, role->needs))
        return fail(SHORE_BAD_CONFIG, "the stage \"%s\" needs an earlier stage that gives the %s", name, role->needs);

    route->steps[route->count++] = (struct step){stage, role};
    return SHORE_OK;
}

static shore_status build_route(struct stages *stages, struct route *route, json_t *list)
{
    size_t index;
    json_t *name;

    if (!json_is_array(list) || json_array_size(list) > WORKFLOW_MAX_STEPS)
        return fail(SHORE_BAD_CONFIG, "must be a list of at most %d stages", WORKFLOW_MAX_STEPS);
    json_array_foreach(list, index, name) {
        shore_status status = add_step(stages, route, json_string_value(name));
        if (status != SHORE_OK)
            return status;
    }
    if (!is_given(route, "result"))
        return fail(SHORE_BAD_CONFIG, "no stage gives the result, so a task would be acknowledged but not done");
    return SHORE_OK;
}

static shore_status read_workflow(struct stages *stages, struct workflow *workflow, const char *name)
{
    SHORE_AUTO_FREE char *file = NULL;
    const char *operation;
    json_t *list;

    shore_status status = loader_find(stages->config->workflow_path, "", name, ".json", &file);
    if (status != SHORE_OK)
        return fail(status == SHORE_NOT_FOUND ? SHORE_BAD_CONFIG : status, "unknown workflow: %s", error_message());
    status = json_file_read(file, &workflow->content);
    if (status == SHORE_OK)
        status = json_file_check(file, "", workflow->content, keys);
    if (status != SHORE_OK)
        return status;

    json_t *operations = json_object_get(workflow->content, "operations");
    if (json_object_size(operations) == 0)
        return fail(SHORE_BAD_CONFIG, "%s: \"operations\" is missing or empty", file);
    workflow->name = strdup(name);
    workflow->routes = calloc(json_object_size(operations), sizeof *workflow->routes);
    if (!workflow->name || !workflow->routes)
        return fail_memory();

    json_object_foreach(operations, operation, list) {
        struct route *route = &workflow->routes[workflow->count++];
        route->operation = operation;
        status = build_route(stages, route, list);
        if (status != SHORE_OK)
            return fail(status, "%s: \"operations.%s\": %s", file, operation, error_message());
    }
    return SHORE_OK;
}

shore_status workflow_load(struct stages *stages, const char *name, struct workflow **workflow)
{
    *workflow = calloc(1, sizeof **workflow);
    if (!*workflow)
        return fail_memory();

    shore_status status = read_workflow(stages, *workflow, name);
    if (status != SHORE_OK) {
        workflow_destroy(*workflow);
        *workflow = NULL;
    }
    return status;
}

void workflow_destroy(struct workflow *workflow)
{
    json_decref(workflow->content);
    free(workflow->routes);
    free(workflow->name);
    free(workflow);
}

const struct route *workflow_route(const struct workflow *workflow, const char *operation)
{
    for (size_t i = 0; i < workflow->count; i++) {
        if (strcmp(workflow->routes[i].operation, operation) == 0)
            return &workflow->routes[i];
    }
    return NULL;
}

static void finish_steps(const struct route *route, size_t count, shore_task *task, shore_status status)
{
    while (count-- > 0) {
        struct stage *stage = route->steps[count].stage;
        if (stage->descriptor.finish && instance_enter(&stage->instance) == SHORE_OK) {
            stage->descriptor.finish(stage->instance.state, task, status);
            instance_leave(&stage->instance);
        }
    }
}

shore_status route_run(const struct route *route, shore_task *task)
{
    json_t *profiling = json_object();
    struct failure failure;
    size_t ran = 0;

    if (json_object_set_new_nocheck(task->dictionary, "profiling", profiling) != 0)
        return fail_memory();

    shore_status status = SHORE_OK;
    while (status == SHORE_OK && ran < route->count) {
        const struct step *step = &route->steps[ran];
        double start = clock_now();

        status = instance_enter(&step->stage->instance);
        if (status != SHORE_OK)
            break;
        status = step->role->run(step->stage->instance.state, task);
        instance_leave(&step->stage->instance);
        ran++;
        json_object_set_new_nocheck(profiling, step->stage->name, json_real(clock_now() - start));
    }

    /* Cleaning up can fail too, and must not take the place of the cause. */
    failure.status = SHORE_OK;
    failure_keep(&failure, status);
    finish_steps(route, ran, task, status);
    return failure_raise(&failure);
}
