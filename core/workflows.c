/* The workflows that a store has loaded, and their stages. */
#include "workflows.h"

#include "error.h"
#include "loader.h"
#include "options.h"
#include "thread.h"

static struct workflow **link_to(struct workflows *workflows, const char *name)
{
    struct workflow **link = &workflows->first;

    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    return link;
}

static shore_status find(struct workflows *workflows, json_t *name, struct workflow **workflow)
{
    const char *text = name ? json_string_value(name) : WORKFLOW_STANDARD;

    *workflow = NULL;
    if (!text)
        return fail(SHORE_INVALID, "the option \"workflow\" must be a name");

    struct workflow **link = link_to(workflows, text);
    if (!*link && workflows->sealed)
        return fail(
            SHORE_BAD_CONFIG,
            "unknown workflow: the daemon has loaded no \"%s\"; a reload finds new ones, and tells which are refused",
            text);
    shore_status status = *link ? SHORE_OK : workflow_load(&workflows->stages, text, link);
    *workflow = *link;
    return status;
}

shore_status workflows_open(struct workflows *workflows, const struct config *config, const shore_host *host)
{
    struct workflow *workflow;

    pthread_mutex_init(&workflows->mutex, NULL);
    workflows->stages = (struct stages){.config = config, .host = host};
    workflows->configured = json_object_get(config->values, "workflow");

    shore_status status = find(workflows, NULL, &workflow);
    if (status != SHORE_OK)
        return status;
    status = find(workflows, workflows->configured, &workflow);
    return status == SHORE_OK ? SHORE_OK : config_blame(config, status, "workflow", NULL);
}

void workflows_close(struct workflows *workflows)
{
    while (workflows->first) {
        struct workflow *workflow = workflows->first;
        workflows->first = workflow->next;
        workflow_release(workflow);
    }
    stages_close(&workflows->stages);
}

/* Tasks that are under way keep the old one alive. */
static shore_status reload(struct workflows *workflows, const char *name)
{
    struct workflow **link = link_to(workflows, name);
    struct workflow *fresh;

    shore_status status = workflow_load(&workflows->stages, name, &fresh);
    if (!fresh)
        return status;
    fresh->next = *link ? (*link)->next : NULL;
    workflow_release(*link);
    *link = fresh;
    return SHORE_OK;
}

static bool is_listed(json_t *names, const char *name)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        if (strcmp(json_string_value(json_array_get(names, i)), name) == 0)
            return true;
    }
    return false;
}

/* Those that tasks get without naming them stay. */
static void drop_unlisted(struct workflows *workflows, json_t *names)
{
    const char *configured = workflows->configured ? json_string_value(workflows->configured) : WORKFLOW_STANDARD;

    for (struct workflow **link = &workflows->first; *link;) {
        struct workflow *workflow = *link;
        if (is_listed(names, workflow->name) || strcmp(workflow->name, WORKFLOW_STANDARD) == 0 ||
            strcmp(workflow->name, configured) == 0) {
            link = &workflow->next;
        } else {
            *link = workflow->next;
            workflow_release(workflow);
        }
    }
}

shore_status workflows_reload(struct workflows *workflows, json_t *loaded, json_t *refused)
{
    json_auto_t *names = loader_list_files(workflows->stages.config->workflow_path, "", ".json");
    int failed = 0;
    size_t index;
    json_t *name;
    SHORE_LOCKED(&workflows->mutex);

    workflows->sealed = true;
    if (!names)
        return fail_memory();

    drop_unlisted(workflows, names);
    json_array_foreach(names, index, name) {
        json_auto_t *shown = error_to_json(json_string_value(name));
        if (reload(workflows, json_string_value(name)) != SHORE_OK)
            failed |= json_object_set_new(refused, json_string_value(shown), error_to_json(error_message()));
    }
    for (const struct workflow *workflow = workflows->first; workflow; workflow = workflow->next)
        failed |= json_array_append_new(loaded, json_string(workflow->name));
    return failed ? fail_memory() : SHORE_OK;
}

shore_status workflows_route(struct workflows *workflows, json_t *dictionary, struct workflow **workflow,
                             const struct route **route, json_t **steps)
{
    const char *operation = json_string_value(json_object_get(dictionary, "operation"));
    json_t *named = json_object_get(dictionary, "workflow");
    json_t *choices[] = {named ? named : workflows->configured, NULL};
    SHORE_LOCKED(&workflows->mutex);

    for (size_t i = 0; i < SHORE_COUNT(choices); i++) {
        shore_status status = find(workflows, choices[i], workflow);
        if (!*workflow)
            return status;
        if (i == 0)
            *steps = json_incref(json_object_get(json_object_get((*workflow)->content, "process"), operation));
        *route = workflow_route(*workflow, operation);
        if (*route) {
            (*workflow)->users++;
            return SHORE_OK;
        }
    }
    *workflow = NULL;
    return fail(SHORE_INVALID, "there is no operation \"%s\"", operation);
}

shore_status workflows_learn_options(struct workflows *workflows, const shore_option *options)
{
    SHORE_LOCKED(&workflows->mutex);

    return options_learn(&workflows->stages.options, options);
}

json_t *workflows_list_options(struct workflows *workflows)
{
    SHORE_LOCKED(&workflows->mutex);

    return json_deep_copy(workflows->stages.options);
}

shore_status workflows_check_options(struct workflows *workflows, json_t *options)
{
    struct workflow *workflow;
    SHORE_LOCKED(&workflows->mutex);

    shore_status status = find(workflows, json_object_get(options, "workflow"), &workflow);
    return status == SHORE_OK ? options_check(workflows->stages.options, options) : status;
}

shore_status workflows_check_task(struct workflows *workflows, json_t *dictionary)
{
    struct workflow *workflow;
    SHORE_LOCKED(&workflows->mutex);

    shore_status status = find(workflows, json_object_get(dictionary, "workflow"), &workflow);
    return status == SHORE_OK ? options_check_task(workflows->stages.options, dictionary) : status;
}

shore_status workflows_merge_options(struct workflows *workflows, json_t *dictionary, json_t *options, json_t *defaults)
{
    struct workflow *workflow;
    SHORE_LOCKED(&workflows->mutex);

    shore_status status = find(workflows, json_object_get(options, "workflow"), &workflow);
    if (status == SHORE_OK)
        status = options_merge(workflows->stages.options, dictionary, options, defaults);
    return status == SHORE_OK ? options_check_task(workflows->stages.options, dictionary) : status;
}
