/* Builds a route from a list or a graph in a workflow file, and refuses one that could do harm. */
#include "graph.h"

#include "error.h"

/* In the order of the file. */
struct graph {
    const char *names[ROUTE_MAX_STEPS];
    json_t *ids[ROUTE_MAX_STEPS];
    step_set after[ROUTE_MAX_STEPS];
    size_t count;
};

static shore_status read_list(json_t *list, struct graph *graph)
{
    for (size_t i = 0; i < graph->count; i++) {
        graph->names[i] = json_string_value(json_array_get(list, i));
        graph->after[i] = i > 0 ? step_bit(i - 1) : 0;
        if (!graph->names[i])
            return fail(SHORE_BAD_CONFIG, "a stage is given by its name, as a string");
    }
    return SHORE_OK;
}

/* graph->count if there is none. */
static size_t find_node(const struct graph *graph, json_t *id)
{
    size_t index = 0;

    while (index < graph->count && !json_equal(graph->ids[index], id))
        index++;
    return index;
}

static shore_status read_nodes(json_t *nodes, struct graph *graph)
{
    for (size_t i = 0; i < graph->count; i++) {
        json_t *id = NULL;

        if (json_unpack(json_array_get(nodes, i), "{s:s, s:o!}", "plugin", &graph->names[i], "id", &id) != 0 ||
            (!json_is_integer(id) && !json_is_string(id)))
            return fail(SHORE_BAD_CONFIG,
                        "node %zu must have a \"plugin\" and an \"id\", a whole number or a string, and nothing else",
                        i + 1);
        if (find_node(graph, id) < i)
            return fail(SHORE_BAD_CONFIG, "node %zu has the id of an earlier one", i + 1);
        graph->ids[i] = id;
    }
    return SHORE_OK;
}

static shore_status read_edges(json_t *edges, struct graph *graph)
{
    size_t index;
    json_t *edge;

    json_array_foreach(edges, index, edge) {
        size_t source = find_node(graph, json_object_get(edge, "source"));
        size_t target = find_node(graph, json_object_get(edge, "target"));

        if (json_object_size(edge) != 2)
            return fail(SHORE_BAD_CONFIG, "edge %zu must have a \"source\" and a \"target\", and nothing else",
                        index + 1);
        if (source == graph->count || target == graph->count)
            return fail(SHORE_BAD_CONFIG, "the \"%s\" of edge %zu must be the id of a node, written as it is there",
                        source == graph->count ? "source" : "target", index + 1);
        graph->after[target] |= step_bit(source);
    }
    return SHORE_OK;
}

static shore_status read_graph(json_t *description, struct graph *graph)
{
    json_t *nodes = description;
    json_t *edges = NULL;

    if (json_is_object(description) && json_unpack(description, "{s:o, s:o!}", "nodes", &nodes, "edges", &edges) != 0)
        nodes = NULL;
    if (!json_is_array(nodes) || (edges && !json_is_array(edges)))
        return fail(SHORE_BAD_CONFIG, "must be a list of stages, or an object with the lists \"nodes\" and \"edges\"");
    if (json_array_size(nodes) > ROUTE_MAX_STEPS)
        return fail(SHORE_BAD_CONFIG, "must have at most %d stages", ROUTE_MAX_STEPS);

    graph->count = json_array_size(nodes);
    if (!edges)
        return read_list(nodes, graph);
    shore_status status = read_nodes(nodes, graph);
    return status == SHORE_OK ? read_edges(edges, graph) : status;
}

/* Every node that is left has an edge from another, so going back along them ends in the cycle. */
static shore_status refuse_cycle(const struct graph *graph, step_set placed)
{
    size_t node = (size_t)__builtin_ctz(~placed);

    for (size_t i = 0; i < graph->count; i++)
        node = (size_t)__builtin_ctz(graph->after[node] & ~placed);
    return fail(SHORE_BAD_CONFIG, "the edges form a cycle through the stage \"%s\"", graph->names[node]);
}

/* Two commits would make a put twice, and a reply could follow the wrong one. */
static bool give_the_same(const shore_role *one, const shore_role *other)
{
    return one->gives && other->gives && strcmp(one->gives, other->gives) == 0;
}

static shore_status add_step(struct stages *stages, struct route *route, const char *name, step_set after)
{
    struct stage *stage;

    shore_status status = stages_find(stages, name, &stage);
    if (status != SHORE_OK)
        return status;

    const shore_role *role = stage_role(stage, route->operation);
    if (!role)
        return fail(SHORE_BAD_CONFIG, "the stage \"%s\" has no part in this operation", name);
    for (const struct step *other = route->steps; other < route->steps + route->count; other++) {
        if (other->stage == stage)
            return fail(SHORE_BAD_CONFIG, "the stage \"%s\" is listed twice", name);
        if (give_the_same(other->role, role))
            return fail(SHORE_BAD_CONFIG, "the stages \"%s\" and \"%s\" both give the %s", other->stage->name, name,
                        role->gives);
    }

    route->branches |= route->count > 0 && !(after & step_bit(route->count - 1));
    route->steps[route->count++] = (struct step){stage, role, after};
    return SHORE_OK;
}

/* Adds the nodes so that each comes after those with an edge to it. */
static shore_status add_steps(struct stages *stages, const struct graph *graph, struct route *route)
{
    size_t step_of[ROUTE_MAX_STEPS] = {0};
    shore_status status = SHORE_OK;
    step_set placed = 0;

    while (status == SHORE_OK && route->count < graph->count) {
        size_t node = 0;
        while (node < graph->count && ((placed & step_bit(node)) || (graph->after[node] & ~placed)))
            node++;
        if (node == graph->count)
            return refuse_cycle(graph, placed);

        step_set after = 0;
        for (size_t other = 0; other < graph->count; other++)
            after |= graph->after[node] & step_bit(other) ? step_bit(step_of[other]) : 0;
        step_of[node] = route->count;
        placed |= step_bit(node);
        status = add_step(stages, route, graph->names[node], after);
    }
    return status;
}

/* Whether one of the steps gives the first word of `needs`. */
static bool is_given(const struct route *route, step_set steps, const char *needs)
{
    size_t length = strcspn(needs, " ");

    for (size_t i = 0; i < route->count; i++) {
        const char *gives = steps & step_bit(i) ? route->steps[i].role->gives : NULL;
        if (gives && strlen(gives) == length && strncmp(gives, needs, length) == 0)
            return true;
    }
    return false;
}

static shore_status check_needs(const struct route *route, const struct step *step, step_set earlier)
{
    const char *name = step->stage->name;

    for (const char *need = step->role->needs; need && *need; need += strspn(need, " ")) {
        int length = (int)strcspn(need, " ");
        if (is_given(route, earlier, need))
            need += length;
        else if (strcmp(need, "result") == 0)
            return fail(SHORE_BAD_CONFIG,
                        "the stage \"%s\" must come after the one that gives the result, or a task would be "
                        "acknowledged before it is done",
                        name);
        else
            return fail(SHORE_BAD_CONFIG, "the stage \"%s\" needs an earlier stage that gives the %.*s", name, length,
                        need);
    }
    return SHORE_OK;
}

static shore_status check_route(const struct route *route)
{
    step_set earlier[ROUTE_MAX_STEPS] = {0};

    for (size_t i = 0; i < route->count; i++) {
        const struct step *step = &route->steps[i];
        for (size_t other = 0; other < i; other++)
            earlier[i] |= step->after & step_bit(other) ? earlier[other] | step_bit(other) : 0;

        if (!is_given(route, earlier[i] | step_bit(i), "rights"))
            return fail(SHORE_BAD_CONFIG, "the stage \"%s\" must come after authentication", step->stage->name);
        shore_status status = check_needs(route, step, earlier[i]);
        if (status != SHORE_OK)
            return status;
    }
    if (!is_given(route, ~(step_set)0, "result"))
        return fail(SHORE_BAD_CONFIG, "no stage gives the result, so a task would be acknowledged but not done");
    return SHORE_OK;
}

shore_status graph_build(struct stages *stages, json_t *description, struct route *route)
{
    struct graph graph = {0};

    shore_status status = read_graph(description, &graph);
    if (status == SHORE_OK)
        status = add_steps(stages, &graph, route);
    return status == SHORE_OK ? check_route(route) : status;
}
