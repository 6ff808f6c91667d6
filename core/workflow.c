/* A workflow file: for each operation, the stages that its tasks pass through. */
#include "workflow.h"

#include "error.h"
#include "graph.h"
#include "json_file.h"
#include "loader.h"
#include "process/steps.h"

static bool accepts_text(json_t *value)
{
    return json_is_string(value);
}

static bool is_word(json_t *value, const char *word)
{
    return json_is_string(value) && strcmp(json_string_value(value), word) == 0;
}

static bool accepts_instances(json_t *value)
{
    return is_word(value, "static") || is_word(value, "dynamic");
}

static const struct json_key keys[] = {
    {"version", json_accepts_count, "1, with no point or quotes"},
    {"description", accepts_text, "a string"},
    {"instances", accepts_instances, "\"static\" or \"dynamic\""},
    {"operations", json_accepts_object, "an object with a list or a graph of stages for each operation"},
    {"process", json_accepts_object, "an object with a list of steps for \"put\" or \"get\""},
    {NULL},
};

static shore_status check_process(const struct stages *stages, json_t *process, const char *file)
{
    struct processors *processors = process ? processors_new(stages->config, stages->host) : NULL;
    shore_status status = process && !processors ? fail_memory() : SHORE_OK;
    const char *operation;
    json_t *steps;

    json_object_foreach(process, operation, steps) {
        if (status != SHORE_OK)
            break;
        if (strcmp(operation, "put") != 0 && strcmp(operation, "get") != 0)
            status =
                fail(SHORE_BAD_CONFIG, "%s: \"process\" takes only \"put\" and \"get\", not \"%s\"", file, operation);
        else if (steps_check(processors, steps) != SHORE_OK)
            status = fail(SHORE_BAD_CONFIG, "%s: \"process.%s\": %s", file, operation, error_message());
    }
    processors_destroy(processors);
    return status;
}

static shore_status read_routes(struct stages *stages, struct workflow *workflow, const char *file)
{
    const char *operation;
    json_t *description;

    shore_status status = json_file_read(file, &workflow->content);
    if (status == SHORE_OK)
        status = json_file_check(file, "", workflow->content, keys);
    if (status != SHORE_OK)
        return status;

    json_t *operations = json_object_get(workflow->content, "operations");
    json_t *process = json_object_get(workflow->content, "process");
    status = check_process(stages, process, file);
    if (status != SHORE_OK || (process && !operations))
        return status;
    if (json_object_size(operations) == 0)
        return fail(SHORE_BAD_CONFIG, "%s: \"operations\" is missing or empty", file);
    workflow->routes = calloc(json_object_size(operations), sizeof *workflow->routes);
    if (!workflow->routes)
        return fail_memory();

    json_object_foreach(operations, operation, description) {
        struct route *route = &workflow->routes[workflow->count++];
        route->operation = operation;
        route->dynamic = is_word(json_object_get(workflow->content, "instances"), "dynamic");
        status = graph_build(stages, description, route);
        if (status != SHORE_OK)
            return fail(status, "%s: \"operations.%s\": %s", file, operation, error_message());
    }
    return SHORE_OK;
}

/* A daemon that took up a default without the store's own operations could not start again. */
static shore_status check_standard(const struct workflow *workflow, const char *file)
{
    static const char *const needed[] = {"recover", "maintain"};
    json_t *operations = json_object_get(workflow->content, "operations");

    for (size_t i = 0; strcmp(basename(file), WORKFLOW_STANDARD ".json") == 0 && i < SHORE_COUNT(needed); i++) {
        if (!json_object_get(operations, needed[i]))
            return fail(SHORE_BAD_CONFIG,
                        "%s: \"operations.%s\" is missing; this file replaces the installation's, so start from a copy "
                        "of that",
                        file, needed[i]);
    }
    return SHORE_OK;
}

shore_status workflow_read(struct stages *stages, const char *name, const char *file, struct workflow **workflow)
{
    *workflow = calloc(1, sizeof **workflow);
    if (!*workflow)
        return fail_memory();
    (*workflow)->users = 1;
    (*workflow)->name = strdup(name);

    shore_status status = (*workflow)->name ? read_routes(stages, *workflow, file) : fail_memory();
    if (status == SHORE_OK)
        status = check_standard(*workflow, file);
    if (status != SHORE_OK) {
        workflow_release(*workflow);
        *workflow = NULL;
    }
    return status;
}

shore_status workflow_load(struct stages *stages, const char *name, struct workflow **workflow)
{
    SHORE_AUTO_FREE char *file = NULL;

    *workflow = NULL;
    shore_status status = loader_find(stages->config->workflow_path, "", name, ".json", &file);
    if (status == SHORE_OK)
        return workflow_read(stages, name, file, workflow);
    return fail(status == SHORE_NOT_FOUND ? SHORE_BAD_CONFIG : status, "unknown workflow: %s", error_message());
}

void workflow_release(struct workflow *workflow)
{
    if (!workflow || --workflow->users > 0)
        return;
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
