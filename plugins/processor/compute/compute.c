/* The step `compute`: an `expression` of each element, which it calls `value`, and of those in the same place of other
 * columns. */
#include <limits.h>
#include <math.h>
#include <sys/param.h>

#include "../common/dimension.h"
#include "../common/temperature.h"
#include "../common/timescale.h"
#include "../common/values.h"
#include "../expression/expression.h"

struct computation {
    shore_source source; /* first */
    const shore_host *host;
    struct expression expression;
    const shore_source **operands; /* in the order of the expression's */
};

struct named {
    const char *name;
    const shore_source *source;
};

/* The names of an expression while it is compiled. */
struct naming {
    shore_task *task;
    json_t *step;
    const shore_source *input;
    struct named *all;
    size_t count;
};

/* Whether an integer of the datatype, or a bool, has the value. */
static bool to_integer(enum kind kind, number value, shore_datatype datatype, uint64_t *bits)
{
    bool is_signed = is_signed_integer(datatype);
    size_t unused = CHAR_BIT * (sizeof *bits - shore_datatype_size(datatype)) + is_signed;
    uint64_t largest = datatype == SHORE_BOOL || unused >= CHAR_BIT * sizeof *bits ? 1 : UINT64_MAX >> unused;
    bool negative = kind == KIND_REAL ? value.real < 0 : kind == KIND_SIGNED && value.whole < 0;

    *bits = value.natural;
    if (kind == KIND_REAL) {
        if (value.real != floor(value.real) || value.real < -0x1p63 || value.real >= 0x1p64)
            return false;
        *bits = negative ? (uint64_t)(int64_t)value.real : (uint64_t)value.real;
    }
    return negative ? is_signed && ~*bits <= largest : *bits <= largest;
}

SHORE_VECTORIZED static void store_reals(enum kind kind, const number *values, size_t count, bool single, void *target)
{
    for (size_t i = 0; single && i < count; i++)
        memcpy((char *)target + i * sizeof(float), &(float){(float)number_real(kind, values[i])}, sizeof(float));
    for (size_t i = 0; !single && i < count; i++)
        memcpy((char *)target + i * sizeof(double), &(double){number_real(kind, values[i])}, sizeof(double));
}

static shore_status store(const struct computation *computation, const number *values, size_t count, char *target)
{
    shore_datatype datatype = computation->source.layout.datatype;
    enum kind kind = computation->expression.root->kind;
    size_t size = computation->source.element_size;
    uint64_t bits;

    if (kind_of(datatype) == KIND_REAL) {
        store_reals(kind, values, count, datatype == SHORE_FLOAT32, target);
        return SHORE_OK;
    }
    for (size_t i = 0; i < count; i++, target += size) {
        if (!to_integer(kind, values[i], datatype, &bits))
            return computation->host->fail(SHORE_INVALID, "the step \"compute\" gives %g, which is no %s",
                                           number_real(kind, values[i]), shore_datatype_name(datatype));
        memcpy(target, &bits, size);
    }
    return SHORE_OK;
}

static shore_status compute_region(const struct computation *computation, const shore_range *region, shore_cells *given,
                                   char *room, shore_cells *cells)
{
    size_t count = shore_box_elements(region, 1 + cells->ndim);
    shore_status status = SHORE_OK;
    AUTO_EVALUATOR evaluator;

    if (!evaluator_begin(&evaluator, &computation->expression))
        return computation->host->fail(SHORE_NO_MEMORY, "out of memory");
    for (size_t i = 0; status == SHORE_OK && i < computation->expression.operand_count; i++) {
        const shore_source *operand = computation->operands[i];

        given[i] = shore_cells_of(operand, region, room);
        room += roundup(given[i].size, sizeof(number));
        status = operand->read(operand, region, &given[i]);
    }

    for (size_t done = 0; status == SHORE_OK && done < count; done += VECTOR) {
        size_t length = MIN(count - done, VECTOR);
        status = store(computation, evaluate(&evaluator, given, done, length), length,
                       (char *)cells->data + done * computation->source.element_size);
    }
    return status;
}

static shore_status read_computed(const shore_source *source, const shore_range *region, shore_cells *cells)
{
    const struct computation *computation = (const struct computation *)source;
    size_t count = computation->expression.operand_count;
    size_t size = 1;

    for (size_t i = 0; i < count; i++)
        size += roundup(shore_cells_of(computation->operands[i], region, NULL).size, sizeof(number));

    SHORE_AUTO_FREE shore_cells *given = calloc(count + 1, sizeof *given);
    SHORE_AUTO_FREE char *room = malloc(size);
    return given && room ? compute_region(computation, region, given, room, cells)
                         : computation->host->fail(SHORE_NO_MEMORY, "out of memory");
}

static const shore_source *find_named(const struct naming *naming, const char *name)
{
    for (size_t i = 0; i < naming->count; i++) {
        if (strcmp(naming->all[i].name, name) == 0)
            return naming->all[i].source;
    }
    return NULL;
}

/* A step that names its result's units is taken to convert them. */
static shore_status check_scale(const struct naming *naming, const shore_source *operand)
{
    const char *own = attribute_text(naming->input, "units");
    const char *other = attribute_text(operand, "units");

    if (!scale_named(own) || !scale_named(other) || scale_named(own) == scale_named(other) ||
        json_object_get(naming->step, "units"))
        return SHORE_OK;
    return naming->task->host->fail(
        SHORE_MISMATCH, "it is in %s, but the cells are in %s; convert one, and give the result's \"units\"", other,
        own);
}

static shore_status open_named(const struct naming *naming, const char *name, const shore_source **source)
{
    shore_task *task = naming->task;
    json_t *operand = json_object_get(json_object_get(naming->step, "with"), name);
    bool is_input = !operand && strcmp(name, "value") == 0;

    *source = naming->input;
    if (!operand && !is_input && !naming->input->labels.origin.doid)
        return task->host->fail(SHORE_INVALID, "the element is called value, not %s", name);
    if (!operand && !is_input && !(operand = task->host->keep(task->arena, json_string(name))))
        return SHORE_NO_MEMORY;

    shore_status status = is_input ? SHORE_OK : task->core->open_operand(task, operand, naming->input, source);
    if (status == SHORE_OK && shore_datatype_size((*source)->layout.datatype) == 0)
        status = task->host->fail(SHORE_MISMATCH, "it is of %s, not numbers or bools",
                                  shore_datatype_name((*source)->layout.datatype));
    if (status == SHORE_OK && !json_is_true(json_object_get(naming->step, "raw")))
        status = values_open_if_coded(task, source);
    if (status == SHORE_OK && !is_input)
        status = task->core->align(task, naming->input, source);
    if (status == SHORE_OK)
        status = dimensions_require_same(task, naming->input, *source);
    if (status == SHORE_OK)
        status = check_scale(naming, *source);
    return status == SHORE_OK ? SHORE_OK : task->host->fail(status, "%s: %s", name, task->host->error());
}

static shore_status resolve(void *context, const char *name, shore_layout *layout)
{
    struct naming *naming = context;
    const shore_host *host = naming->task->host;
    const shore_source *source = find_named(naming, name);

    if (!source) {
        shore_status status = open_named(naming, name, &source);
        if (status != SHORE_OK)
            return status;

        const char *kept = host->duplicate(naming->task->arena, name, strlen(name) + 1);
        naming->all = kept ? host->grow(naming->task->arena, naming->all, naming->count, sizeof *naming->all) : NULL;
        if (!naming->all)
            return SHORE_NO_MEMORY;
        naming->all[naming->count++] = (struct named){kept, source};
    }
    *layout = (shore_layout){source->layout.datatype};
    return SHORE_OK;
}

/* What steps make of an operand would be made again for each errand. */
static bool has_operand_steps(json_t *step)
{
    const char *name;
    json_t *operand;
    bool found = false;

    json_object_foreach(json_object_get(step, "with"), name, operand)
        found |= json_object_get(operand, "process") != NULL;
    return found;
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

static shore_status check_step(const shore_host *host, json_t *step, const shore_source *input)
{
    json_t *named = json_object_get(step, "datatype");
    shore_datatype datatype = shore_datatype_named(json_string_value(named));

    if (!json_is_string(json_object_get(step, "expression")))
        return host->fail(SHORE_INVALID, "it needs an \"expression\", such as \"value * 2\"");
    if (named && (!datatype || datatype > SHORE_FLOAT64))
        return host->fail(SHORE_INVALID, "\"datatype\" must name a real datatype, such as \"float32\"");
    if (json_unpack(step, "{s?{}, s?s, s?b}", "with", "units", &(const char *){NULL}, "raw", &(int){0}) != 0)
        return host->fail(SHORE_INVALID,
                          "\"with\" must be an object of operands by name, \"units\" text, and \"raw\" true or false");
    if (shore_datatype_size(input->layout.datatype) == 0)
        return host->fail(SHORE_MISMATCH, "it is for numbers or bools, but the cells are %s",
                          shore_name_layout(&input->layout).text);
    return SHORE_OK;
}

/* What comes of several columns, or is true or false, is not the quantity that the input was. */
static shore_status describe(shore_task *task, json_t *step, const shore_source *input, bool combines,
                             shore_source *source)
{
    json_t *units = json_object_get(step, "units");
    bool is_truth = source->layout.datatype == SHORE_BOOL;
    bool stays_coded = json_is_true(json_object_get(step, "raw")) && source->layout.datatype == input->layout.datatype;

    if (!source->labels.attributes)
        return SHORE_OK;
    shore_status status = (stays_coded ? attributes_detach : values_label)(task, source);
    if (status != SHORE_OK)
        return status;

    json_t *attributes = source->labels.attributes;
    if (is_truth || combines) {
        json_object_del(attributes, "standard_name");
        json_object_del(attributes, "long_name");
    }
    if (is_truth)
        json_object_del(attributes, "units");

    int failed = units && json_object_set(attributes, "units", units);
    if (combines && scale_named(attribute_text(source, "units")))
        failed |= json_object_set_new(attributes, UNITS_METADATA, json_string(TEMPERATURE_UNKNOWN));
    return failed ? shore_out_of_memory(task) : SHORE_OK;
}

static shore_status derive(void *instance, shore_task *task, json_t *step, const shore_source *input,
                           const shore_source **output)
{
    const shore_host *host = instance;
    struct computation *computation = host->allocate(task->arena, sizeof *computation);
    struct naming naming = {task, step, input};
    bool combines = json_object_get(step, "with");

    shore_status status = computation ? check_step(host, step, input) : SHORE_NO_MEMORY;
    if (status == SHORE_OK && has_operand_steps(step))
        status = task->core->gather(task, &naming.input);
    if (status == SHORE_OK)
        status = expression_compile(task, json_string_value(json_object_get(step, "expression")), resolve, &naming,
                                    &computation->expression);
    if (status != SHORE_OK)
        return status;

    const struct expression *expression = &computation->expression;
    shore_datatype named = shore_datatype_named(json_string_value(json_object_get(step, "datatype")));
    shore_source *source = &computation->source;
    if (expression->root->kind > KIND_REAL)
        return host->fail(SHORE_INVALID, "the expression must give a real number");

    *source = *naming.input;
    source->read = read_computed;
    source->layout.datatype = named ? named : datatype_of(expression->root, input->layout.datatype);
    source->element_size = shore_datatype_size(source->layout.datatype);
    source->parallel = false;
    source->spread = has_operand_steps(step) ? NULL : source->spread;
    computation->host = host;
    computation->operands = host->allocate(task->arena, expression->operand_count * sizeof(shore_source *));
    if (!computation->operands)
        return SHORE_NO_MEMORY;

    for (size_t i = 0; status == SHORE_OK && i < expression->operand_count; i++) {
        const struct operand *operand = &expression->operands[i];

        computation->operands[i] = find_named(&naming, operand->name);
        if (operand->in_zone)
            status = timescale_refuse_as_index(host, computation->operands[i]->labels.attributes, operand->name);
        combines |= strcmp(operand->name, "value") != 0;
    }
    source->pointwise &= !combines;
    *output = source;
    return status == SHORE_OK ? describe(task, step, input, combines, source) : status;
}

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "compute")},
    .keys = (const char *[]){"expression", "datatype", "with", "units", "raw", NULL},
    .derive = derive,
};
