/* Evaluates an expression, a vector at a time. */
#include <sys/param.h>

#include "zone.h"

/* Up to so many members, comparing a vector with each is quicker than a search for each value. */
enum {
    FEW_MEMBERS = 16
};

struct batch {
    struct evaluator *evaluator;
    const shore_cells *inputs;
    size_t first;
    size_t count;
};

struct vector {
    const number *values;
    number *owned; /* NULL if they lie in the input */
};

bool evaluator_begin(struct evaluator *evaluator, const struct expression *expression)
{
    size_t count = expression->root->vectors;

    *evaluator =
        (struct evaluator){expression, malloc(count * 2 * VECTOR * sizeof(number)), malloc(count * sizeof(number *))};
    return evaluator->memory && evaluator->spare;
}

void evaluator_end(struct evaluator *evaluator)
{
    free(evaluator->memory);
    free((void *)evaluator->spare);
}

static struct vector take(struct evaluator *evaluator)
{
    number *values = evaluator->spare[--evaluator->spare_count];

    return (struct vector){values, values};
}

static void give_back(struct evaluator *evaluator, struct vector vector)
{
    if (vector.owned)
        evaluator->spare[evaluator->spare_count++] = vector.owned;
}

SHORE_VECTORIZED static void repeat(number *restrict result, const struct node *constant, size_t count)
{
    uint64_t first = constant->value[0].natural;
    uint64_t second = constant->value[constant->kind == KIND_TEXT].natural;

    for (size_t i = 0; i < (constant->kind == KIND_TEXT ? count : howmany(count, 2)); i++) {
        result[2 * i].natural = first;
        result[2 * i + 1].natural = second;
    }
}

static struct vector load(const struct batch *batch, const shore_cells *cells)
{
    size_t size = shore_datatype_size(cells->datatype);
    const char *data = cells->data;

    if (size >= sizeof(number) && cells->datatype != SHORE_COMPLEX64)
        return (struct vector){(const number *)(data + batch->first * size)};

    struct vector vector = take(batch->evaluator);
    if (size > 0)
        numbers_widen(cells->datatype, data + batch->first * size, batch->count, vector.owned);
    for (size_t i = 0; size == 0 && i < batch->count; i++) {
        const uint64_t *bounds = cells->offsets + batch->first + i;
        vector.owned[2 * i].text = data + bounds[0];
        vector.owned[2 * i + 1].natural = bounds[1] - bounds[0];
    }
    return vector;
}

SHORE_VECTORIZED static void mark_equal(number *restrict result, const number *restrict values, uint64_t bits,
                                        size_t count)
{
    for (size_t i = 0; i < count; i++)
        result[i].whole |= values[i].natural == bits;
}

static void find_members(const struct node *node, number *result, const number *values, size_t count)
{
    enum kind kind = node->arguments[0]->kind;
    const uint64_t *keys = node->members;

    memset(result, 0, count * sizeof *result);
    if (node->zone) {
        for (size_t i = 0; i < count; i++)
            result[i].whole = zone_has(node->zone, values[i].whole);
    } else if (kind == KIND_TEXT) {
        for (size_t i = 0; i < count; i++)
            result[i].whole =
                !!bsearch(&values[2 * i], node->members, node->member_count, 2 * sizeof(number), compare_texts);
    } else if (node->member_count > FEW_MEMBERS) {
        for (size_t i = 0; i < count; i++)
            result[i].whole = !!bsearch(&(uint64_t){number_key(kind, values[i])}, keys, node->member_count,
                                        sizeof *keys, compare_keys);
    } else {
        for (size_t i = 0; i < node->member_count; i++)
            mark_equal(result, values, number_of_key(kind, keys[i]).natural, count);
    }
}

static struct vector evaluate_node(const struct batch *batch, const struct node *node)
{
    struct vector arguments[2] = {0};

    if (node->form == FORM_OPERAND)
        return load(batch, &batch->inputs[node->operand]);
    if (node->form != FORM_CONSTANT)
        arguments[0] = evaluate_node(batch, node->arguments[0]);
    if (node->form == FORM_KERNEL && node->arguments[1])
        arguments[1] = evaluate_node(batch, node->arguments[1]);

    struct vector result = take(batch->evaluator);
    if (node->form == FORM_CONSTANT)
        repeat(result.owned, node, batch->count);
    else if (node->form == FORM_MEMBERSHIP)
        find_members(node, result.owned, arguments[0].values, batch->count);
    else
        node->kernel(result.owned, arguments[0].values, arguments[1].values, batch->count);

    give_back(batch->evaluator, arguments[0]);
    give_back(batch->evaluator, arguments[1]);
    return result;
}

const number *evaluate(struct evaluator *evaluator, const shore_cells *inputs, size_t first, size_t count)
{
    const struct node *root = evaluator->expression->root;

    for (evaluator->spare_count = 0; evaluator->spare_count < root->vectors; evaluator->spare_count++)
        evaluator->spare[evaluator->spare_count] = evaluator->memory + evaluator->spare_count * 2 * VECTOR;
    return evaluate_node(&(struct batch){evaluator, inputs, first, count}, root).values;
}
