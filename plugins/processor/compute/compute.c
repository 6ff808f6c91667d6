/* The step `compute`: an `expression` of each element, which it calls `value`. */
#include <limits.h>
#include <math.h>

#include "../expression/expression.h"

struct computation {
    shore_source source; /* first */
    const shore_host *host;
    const shore_source *input;
    struct expression expression;
};

/* Whether an integer of the datatype, or a bool, has the value. */
static bool to_integer(enum kind kind, number value, shore_datatype datatype, uint64_t *bits)
{
    bool is_signed = *shore_datatype_name(datatype) == 'i';
    size_t unused = CHAR_BIT * (sizeof *bits - shore_datatype_size(datatype)) + is_signed;
    uint64_t largest = datatype == SHORE_BOOL ? 1 : UINT64_MAX >> unused;
    bool negative = kind == KIND_REAL ? value.real < 0 : kind == KIND_SIGNED && value.whole < 0;

    *bits = value.natural;
    if (kind == KIND_REAL) {
        if (value.real != floor(value.real) || value.real < -0x1p63 || value.real >= 0x1p64)
            return false;
        *bits = negative ? (uint64_t)(int64_t)value.real : (uint64_t)value.real;
    }
    return negative ? is_signed && ~*bits <= largest : *bits <= largest;
}

static shore_status store(const struct computation *computation, const number *values, size_t count, char *target)
{
    shore_datatype datatype = computation->source.layout.datatype;
    enum kind kind = computation->expression.root->kind;
    size_t size = computation->source.element_size;
    uint64_t bits;

    for (size_t i = 0; i < count; i++, target += size) {
        if (datatype == SHORE_FLOAT32)
            memcpy(target, &(float){(float)number_real(kind, values[i])}, sizeof(float));
        else if (datatype == SHORE_FLOAT64)
            memcpy(target, &(double){number_real(kind, values[i])}, sizeof(double));
        else if (to_integer(kind, values[i], datatype, &bits))
            memcpy(target, &bits, size);
        else
            return computation->host->fail(SHORE_INVALID, "the step \"compute\" gives %g, which is no %s",
                                           number_real(kind, values[i]), shore_datatype_name(datatype));
    }
    return SHORE_OK;
}

static shore_status read_computed(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    const struct computation *computation = (const struct computation *)source;
    const shore_source *input = computation->input;
    size_t count = shore_box_elements(region, 1 + source->layout.ndim);
    SHORE_AUTO_FREE void *room = malloc(count * input->element_size);
    shore_cells given = shore_cells_of(input, region, room);
    SCOPED_EVALUATOR evaluator;

    if (!evaluator_begin(&evaluator, &computation->expression) || !room)
        return computation->host->fail(SHORE_NO_MEMORY, "out of memory");

    shore_status status = input->read(input, region, &given);
    for (size_t done = 0; status == SHORE_OK && done < count; done += VECTOR) {
        size_t length = count - done < VECTOR ? count - done : VECTOR;
        status = store(computation, evaluate(&evaluator, &given, done, length), length,
                       (char *)cells->data + done * source->element_size);
    }
    return status;
}

static shore_status resolve(void *context, const char *name, shore_layout *layout)
{
    const struct computation *computation = context;

    *layout = (shore_layout){computation->input->layout.datatype};
    if (strcmp(name, "value") == 0)
        return SHORE_OK;
    return computation->host->fail(SHORE_INVALID, "the element is called value, not %s", name);
}

/* Integers keep the datatype that they had. */
static shore_datatype datatype_of(const struct node *root, shore_datatype given)
{
    if (root->truth)
        return SHORE_BOOL;
    if (root->kind == KIND_REAL)
        return root->single ? SHORE_FLOAT32 : SHORE_FLOAT64;
    return given > SHORE_BOOL && given <= SHORE_UINT64 ? given : SHORE_INT64;
}

static shore_status derive(void *instance, shore_task *task, json_t *step, const shore_source *input,
                           const shore_source **output)
{
    const shore_host *host = instance;
    const char *text = json_string_value(json_object_get(step, "expression"));
    json_t *named = json_object_get(step, "datatype");
    shore_datatype datatype = shore_datatype_named(json_string_value(named));

    if (!text)
        return host->fail(SHORE_INVALID, "it needs an \"expression\", such as \"value * 2\"");
    if (named && (!datatype || datatype > SHORE_FLOAT64))
        return host->fail(SHORE_INVALID, "\"datatype\" must name a real datatype, such as \"float32\"");
    if (shore_datatype_size(input->layout.datatype) == 0)
        return host->fail(SHORE_MISMATCH, "it is for numbers or bools, but the cells are %s",
                          shore_name_layout(&input->layout).text);

    struct computation *computation = host->allocate(task->arena, sizeof *computation);
    if (!computation)
        return SHORE_NO_MEMORY;
    *computation = (struct computation){*input, host, input};
    shore_status status = expression_compile(task, text, resolve, computation, &computation->expression);
    if (status != SHORE_OK)
        return status;
    if (computation->expression.root->kind > KIND_REAL)
        return host->fail(SHORE_INVALID, "the expression must give a real number");

    shore_source *source = &computation->source;
    source->read = read_computed;
    source->layout.datatype = named ? datatype : datatype_of(computation->expression.root, input->layout.datatype);
    source->element_size = shore_datatype_size(source->layout.datatype);
    source->parallel = false;
    *output = source;
    return SHORE_OK;
}

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "compute")},
    .keys = (const char *[]){"expression", "datatype", NULL},
    .derive = derive,
};
