/* `shore workflow`: checks workflows as a store would load them, and draws them. */
#include <limits.h>

#include "checks.h"
#include "chosen_store.h"
#include "core/loader.h"
#include "core/site.h"
#include "core/workflow.h"

#define OPERANDS "check [WORKFLOW]... | draw WORKFLOW [OPERATION]"

/* A name has neither a point nor a slash. */
static shore_status load(struct stages *stages, const char *given, struct workflow **workflow)
{
    return strpbrk(given, "./") ? workflow_read(stages, given, given, workflow)
                                : workflow_load(stages, given, workflow);
}

/* Nonzero if memory ran out. */
static int check_one(struct stages *stages, const char *given, bool on_path, json_t *checks)
{
    struct workflow *workflow;

    shore_status status = (on_path ? workflow_load : load)(stages, given, &workflow);
    int failed = checks_add(checks, given, status, status == SHORE_OK ? "loads" : error_message());
    workflow_release(workflow);
    return failed;
}

static shore_status check(const struct invocation *invocation, struct stages *stages)
{
    bool all = invocation->operand_count == 1;
    json_auto_t *names = all ? loader_list_files(stages->config->workflow_path, "", ".json") : NULL;
    json_auto_t *checks = json_array();
    size_t count = all ? json_array_size(names) : (size_t)invocation->operand_count - 1;

    for (size_t i = 0; i < count; i++) {
        const char *given = all ? json_string_value(json_array_get(names, i)) : invocation->operands[1 + i];
        if (check_one(stages, given, all, checks) != 0)
            return fail_memory();
    }

    size_t failures = checks_count_failures(checks);
    shore_status status = checks_print(invocation, checks);
    return failures ? fail(SHORE_BAD_CONFIG, "%zu of %zu workflows would be refused", failures, count) : status;
}

static void print_label(const char *text)
{
    fputs("label=\"", stdout);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            putchar('\\');
        putchar((unsigned char)*text < ' ' ? ' ' : *text);
    }
    putchar('"');
}

static void draw_route(const struct route *route, size_t number)
{
    printf("    subgraph cluster_%zu {\n        ", number);
    print_label(route->operation);
    puts(";");
    for (size_t i = 0; i < route->count; i++) {
        printf("        n%zu_%zu [", number, i);
        print_label(route->steps[i].stage->name);
        puts("];");
    }
    for (size_t target = 0; target < route->count; target++) {
        for (size_t source = 0; source < target; source++) {
            if (route->steps[target].after & step_bit(source))
                printf("        n%zu_%zu -> n%zu_%zu;\n", number, source, number, target);
        }
    }
    puts("    }");
}

static shore_status draw(struct invocation *invocation, struct stages *stages)
{
    const char *operation = operand(invocation, 2);
    struct workflow *workflow;

    if (flag_value(invocation, "json"))
        return misused(invocation, "draw prints the DOT language; `dot -Tjson` turns that into JSON");
    shore_status status = load(stages, operand(invocation, 1), &workflow);
    if (status == SHORE_OK && operation && !workflow_route(workflow, operation))
        status = fail(SHORE_NOT_FOUND, "%s leaves the operation \"%s\" out", workflow->name, operation);

    if (status == SHORE_OK) {
        puts("digraph workflow {\n    node [shape=box];");
        for (size_t i = 0; i < workflow->count; i++) {
            if (!operation || strcmp(workflow->routes[i].operation, operation) == 0)
                draw_route(&workflow->routes[i], i);
        }
        puts("}");
    }
    workflow_release(workflow);
    return status;
}

static shore_status run(struct invocation *invocation)
{
    bool checks = strcmp(operand(invocation, 0), "check") == 0;
    bool draws =
        strcmp(operand(invocation, 0), "draw") == 0 && invocation->operand_count >= 2 && invocation->operand_count <= 3;
    SHORE_AUTO_FREE char *directory = NULL;
    AUTO_SITE site = {0};
    struct stages stages = {&site.config, &site.host};

    if (!checks && !draws)
        return misused(invocation, "workflow takes " OPERANDS);
    shore_status status = chosen_store_directory(invocation, &directory);
    if (status == SHORE_OK)
        status = site_open(&site, directory, chosen_store_config_file(invocation));
    if (status == SHORE_OK)
        status = checks ? check(invocation, &stages) : draw(invocation, &stages);
    stages_close(&stages);
    return status;
}

const struct command workflow_command = {
    .name = "workflow",
    .operands = OPERANDS,
    .fewest_operands = 1,
    .most_operands = INT_MAX,
    .summary = "check or draw workflows",
    .description = "A WORKFLOW is a name on the workflow path, or a file. check loads each, by default all, with the\n"
                   "configuration of --config and of the store in the directory --url, and exits with 1 if one would\n"
                   "be refused. draw prints a graph for Graphviz: shore workflow draw graph put | dot -Tsvg >put.svg",
    .run = run,
};
