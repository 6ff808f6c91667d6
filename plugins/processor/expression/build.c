/* Makes the nodes of an expression. Types follow NumPy, except that every integer has 64 bits. A constant takes the
 * precision of what it meets, so that a float32 equals the 0.1 that was put. */
#include "build.h"

#include <math.h>
#include <stdarg.h>
#include <sys/param.h>

/* It bounds the depth of recursion, and the time for a row. */
enum {
    MOST_NODES = 10000,
    SHOWN_BYTES = 40
};

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

const struct node *build_failure(struct builder *builder, shore_status status, const char *where, const char *format,
                                 ...)
{
    const char *from = where - MIN(where - builder->text, SHOWN_BYTES);
    const char *to = where + strnlen(where, SHOWN_BYTES);
    size_t position = 1;
    char reason[512];
    va_list arguments;

    if (builder->status != SHORE_OK)
        return NULL;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);

    for (const char *byte = builder->text; byte < where; byte++)
        position += !continues_character(*byte);
    while (continues_character(*from))
        from++;
    while (continues_character(*to))
        to++;
    builder->status = builder->task->host->fail(status, "%s, at character %zu of the expression: %s%.*s<here>%.*s%s",
                                                reason, position, from > builder->text ? "..." : "",
                                                (int)(where - from), from, (int)(to - where), where, *to ? "..." : "");
    return NULL;
}

void *build_need(struct builder *builder, void *memory)
{
    if (!memory && builder->status == SHORE_OK)
        builder->status = SHORE_NO_MEMORY;
    return memory;
}

const struct node *build_node(struct builder *builder, struct node node)
{
    node.cost = node.vectors = 1;
    for (size_t i = 0; i < SHORE_COUNT(node.arguments) && node.arguments[i]; i++) {
        node.cost += node.arguments[i]->cost;
        node.vectors = MAX(MAX(node.vectors, i + node.arguments[i]->vectors), i + 2);
    }
    if (builder->status != SHORE_OK)
        return NULL;
    return build_need(builder, builder->task->host->duplicate(builder->task->arena, &node, sizeof node));
}

const struct node *build_constant(struct builder *builder, enum kind kind, number value)
{
    kind = kind == KIND_UNSIGNED && value.whole >= 0 ? KIND_SIGNED : kind;
    return build_node(builder, (struct node){FORM_CONSTANT, kind, .natural = kind == KIND_SIGNED && value.whole >= 0,
                                             .value = {value}});
}

const struct node *build_truth(struct builder *builder, bool value)
{
    return build_node(builder, (struct node){FORM_CONSTANT, KIND_SIGNED, true, .natural = true, .value = {{value}}});
}

const struct node *build_text(struct builder *builder, const char *text, size_t length)
{
    return build_node(builder, (struct node){FORM_CONSTANT, KIND_TEXT, .value = {{.text = text}, {.natural = length}}});
}

const struct node *build_operand(struct builder *builder, size_t operand, shore_datatype datatype)
{
    return build_node(builder, (struct node){FORM_OPERAND, kind_of(datatype), .truth = datatype == SHORE_BOOL,
                                             .single = datatype == SHORE_FLOAT32 || datatype == SHORE_COMPLEX64,
                                             .natural = kind_of(datatype) < KIND_REAL && !is_signed_integer(datatype),
                                             .operand = operand});
}

static bool is_constant(const struct node *node)
{
    return !node || node->form == FORM_CONSTANT;
}

static number run_once(kernel *loop, const struct node *first, const struct node *second)
{
    number result;

    loop(&result, first->value, second ? second->value : NULL, 1);
    return result;
}

/* `model` has the type of the result. */
static const struct node *apply(struct builder *builder, struct node model, kernel *loop, const struct node *first,
                                const struct node *second)
{
    if (builder->status != SHORE_OK)
        return NULL;
    if (is_constant(first) && is_constant(second)) {
        number value = run_once(loop, first, second);
        return model.truth ? build_truth(builder, value.whole) : build_constant(builder, model.kind, value);
    }

    model.form = FORM_KERNEL;
    model.kernel = loop;
    model.arguments[0] = first;
    model.arguments[1] = second;
    return build_node(builder, model);
}

static const struct node *make_real(struct builder *builder, const struct node *node, bool single)
{
    const struct node real = {.kind = KIND_REAL};

    if (node && node->kind != KIND_REAL)
        node = apply(builder, real, node->kind == KIND_SIGNED ? signed_to_real : unsigned_to_real, node, NULL);
    if (node && single && is_constant(node) && isfinite((float)node->value[0].real))
        return apply(builder, real, round_to_single, node, NULL);
    return node;
}

static bool yields(const struct node *node)
{
    return is_constant(node) || node->truth;
}

static bool is_single(const struct node *first, const struct node *second)
{
    return (first->single && (yields(second) || second->single)) || (second && second->single && yields(first));
}

/* KIND_REAL also if no integer holds both. */
static enum kind kind_for(const struct node *first, const struct node *second)
{
    if (!second || first->kind == second->kind)
        return first->kind;
    if (first->kind == KIND_REAL || second->kind == KIND_REAL)
        return KIND_REAL;
    return (first->kind == KIND_SIGNED ? first : second)->natural ? KIND_UNSIGNED : KIND_REAL;
}

static const struct node *apply_real(struct builder *builder, kernel *loop, const struct node *first,
                                     const struct node *second, bool single)
{
    const struct node *result = apply(builder, (struct node){.kind = KIND_REAL}, loop, first, second);

    return single ? apply(builder, (struct node){.kind = KIND_REAL, .single = true}, round_to_single, result, NULL)
                  : result;
}

static const struct node *as_reals(struct builder *builder, const struct operation *operation, const struct node *first,
                                   const struct node *second)
{
    bool single = is_single(first, second);

    return apply_real(builder, operation->kernels[KIND_REAL], make_real(builder, first, single),
                      make_real(builder, second, single), single);
}

/* Constants such as 2**63 do not wrap round. The same sum in floats tells what holds the result. */
static const struct node *fold_integers(struct builder *builder, const struct operation *operation, enum kind kind,
                                        const struct node *first, const struct node *second)
{
    const struct node *estimate = as_reals(builder, operation, first, second);
    number bits = run_once(operation->kernels[kind], first, second);

    if (!estimate)
        return NULL;
    double real = estimate->value[0].real;
    if (real < -0x1p63 || (real == -0x1p63 && bits.whole >= 0) || real > 0x1p64 || (real == 0x1p64 && bits.whole >= 0))
        return estimate;
    return build_constant(builder, real >= 0x1p62 ? KIND_UNSIGNED : KIND_SIGNED, bits);
}

static const struct node *build_arithmetic(struct builder *builder, const struct operation *operation,
                                           const struct node *first, const struct node *second)
{
    enum kind kind = kind_for(first, second);
    bool whole = operation->rule == RULE_ARITHMETIC || (operation->rule == RULE_POWER && second->natural);

    if (whole && !operation->kernels[kind])
        return first;
    if (!whole || kind == KIND_REAL)
        return as_reals(builder, operation, first, second);
    if (is_constant(first) && is_constant(second))
        return fold_integers(builder, operation, kind, first, second);
    return apply(builder, (struct node){.kind = kind}, operation->kernels[kind], first, second);
}

static const struct node *build_logic(struct builder *builder, const char *where, const struct operation *operation,
                                      const struct node *first, const struct node *second)
{
    if (!first->truth || (second && !second->truth))
        return build_failure(builder, SHORE_INVALID, where, "logic takes what is true or false, such as a comparison");

    const struct node *subject = subject_of(first);
    const struct node *other = second ? subject_of(second) : subject;
    bool judged = operation->detail != LOGIC_NONE && subject && other && subject->operand == other->operand;
    struct test test = {judged ? subject : NULL};
    return apply(builder,
                 (struct node){.truth = true, .natural = true, .logic = (enum logic)operation->detail, .test = test},
                 operation->kernels[KIND_SIGNED], first, second);
}

static const struct node *build_bitwise(struct builder *builder, const char *where, const struct operation *operation,
                                        const struct node *first, const struct node *second)
{
    enum kind kind = kind_for(first, second);

    if (first->truth && !second)
        return build_logic(builder, where, operation_named("!", 1, 1), first, NULL);
    if (first->truth && second && second->truth && !operation->name[1])
        return build_logic(builder, where, operation, first, second);
    if (first->kind == KIND_REAL || (second && second->kind == KIND_REAL))
        return build_failure(builder, SHORE_INVALID, where, "%s takes integers%s", operation->name,
                             strchr("&|", operation->name[0]) ? "; between comparisons, write && or ||" : "");
    if (kind == KIND_REAL)
        return build_failure(builder, SHORE_INVALID, where,
                             "%s cannot join a uint64 with an integer that may be negative", operation->name);

    /* 1 << 63 is not negative. */
    if (is_constant(first) && is_constant(second) && first->natural && second && second->natural)
        kind = KIND_UNSIGNED;
    return apply(builder, (struct node){.kind = kind}, operation->kernels[kind], first, second);
}

static bool is_subject(const struct node *node)
{
    return node->form == FORM_OPERAND && node->kind <= KIND_REAL;
}

static struct test test_of(struct builder *builder, unsigned accepted, const struct node *first,
                           const struct node *second)
{
    bool mirrored = is_constant(first);
    const struct node *subject = mirrored ? second : first;
    const struct node *constant = mirrored ? first : second;

    if (!is_subject(subject) || !is_constant(constant))
        return (struct test){0};
    if (mirrored && !(accepted & ORDER_GREATER) && accepted & ORDER_LESS)
        accepted ^= ORDER_LESS | ORDER_GREATER;
    return (struct test){subject, subject->single ? make_real(builder, constant, true) : constant, accepted};
}

static const struct node *build_comparison(struct builder *builder, const char *where,
                                           const struct operation *operation, const struct node *first,
                                           const struct node *second)
{
    struct node model = {.truth = true, .natural = true};
    enum kind kind = kind_for(first, second);

    if ((first->kind == KIND_TEXT) != (second->kind == KIND_TEXT))
        return build_failure(builder, SHORE_INVALID, where, "text cannot be compared with a number");
    model.test = test_of(builder, operation->detail, first, second);

    if (first->kind == KIND_REAL || second->kind == KIND_REAL) {
        bool single = is_single(first, second);
        first = make_real(builder, first, single);
        second = make_real(builder, second, single);
    } else if (kind >= KIND_REAL) {
        kernel *of_integers = first->kind == KIND_SIGNED ? order_signed_unsigned : order_unsigned_signed;
        first = apply(builder, (struct node){0}, kind == KIND_TEXT ? order_texts : of_integers, first, second);
        second = build_constant(builder, kind = KIND_SIGNED, (number){0});
    }
    return apply(builder, model, operation->kernels[kind], first, second);
}

static const struct node *build_typed(struct builder *builder, const char *where, const struct operation *operation,
                                      const struct node *first, const struct node *second)
{
    enum kind hardest = MAX(first->kind, second ? second->kind : KIND_SIGNED);
    bool complex = first->kind == KIND_COMPLEX || (second && second->kind == KIND_COMPLEX);

    if (complex && operation->kernels[KIND_COMPLEX])
        return apply_real(builder, operation->kernels[KIND_COMPLEX], first, NULL, first->single);
    if (complex)
        return build_failure(builder, SHORE_INVALID, where, "of a complex number, take abs, angle, real or imag first");
    if (operation->rule == RULE_COMPLEX)
        return build_failure(builder, SHORE_INVALID, where, "%s takes a complex number", operation->name);
    if (operation->rule == RULE_COMPARISON)
        return build_comparison(builder, where, operation, first, second);
    if (hardest == KIND_TEXT)
        return build_failure(builder, SHORE_INVALID, where, "text can only be compared");
    if (operation->rule == RULE_LOGIC)
        return build_logic(builder, where, operation, first, second);
    if (operation->rule == RULE_BITWISE)
        return build_bitwise(builder, where, operation, first, second);
    if (operation->rule == RULE_PROPERTY)
        return apply(builder, (struct node){.truth = true, .natural = true}, operation->kernels[KIND_REAL],
                     make_real(builder, first, false), NULL);
    return build_arithmetic(builder, operation, first, second);
}

const struct node *build_operation(struct builder *builder, const char *where, const struct operation *operation,
                                   const struct node *first, const struct node *second)
{
    const struct node *node =
        builder->status == SHORE_OK ? build_typed(builder, where, operation, first, second) : NULL;

    if (node && node->cost > MOST_NODES)
        return build_failure(builder, SHORE_TOO_LARGE, where,
                             "there are more than %d terms; `in` takes a list of any length", MOST_NODES);
    return node;
}

/* Adds the keys of the subject's values that equal a member: none, one, or the two zeros. */
static size_t add_keys(struct builder *builder, const struct node *subject, const struct node *member, uint64_t *keys)
{
    enum kind kind = subject->kind;

    member = kind == KIND_REAL ? make_real(builder, member, subject->single) : member;
    if (!member)
        return 0;

    number value = member->value[0];
    if (kind != KIND_REAL && member->kind == KIND_REAL) {
        if (!(value.real >= -0x1p63 && value.real < 0x1p64))
            return 0;
        value.natural = value.real < 0 ? (uint64_t)(int64_t)value.real : (uint64_t)value.real;
    }
    if (number_order(kind, value, member->kind, member->value[0]) != ORDER_EQUAL)
        return 0;

    keys[0] = number_key(kind, value);
    keys[1] = number_key(kind, (number){.natural = value.natural ^ SIGN_BIT});
    return kind == KIND_REAL && value.real == 0 ? 2 : 1;
}

const struct node *build_membership(struct builder *builder, const char *where, const struct node *subject,
                                    const struct node *const *members, size_t count)
{
    shore_task *task = builder->task;
    number *room = build_need(builder, task->host->allocate(task->arena, 2 * count * sizeof *room));
    struct node node = {FORM_MEMBERSHIP, .truth = true, .natural = true, .arguments = {subject}, .members = room};

    if (builder->status != SHORE_OK)
        return NULL;
    if (subject->kind == KIND_COMPLEX)
        return build_failure(builder, SHORE_INVALID, where, "of a complex number, take abs, angle, real or imag first");

    bool text = subject->kind == KIND_TEXT;
    for (size_t i = 0; i < count; i++) {
        if ((members[i]->kind == KIND_TEXT) != text)
            return build_failure(builder, SHORE_INVALID, where, "text cannot be compared with a number");
        if (text)
            memcpy(room + 2 * node.member_count++, members[i]->value, sizeof members[i]->value);
        else
            node.member_count += add_keys(builder, subject, members[i], &room[node.member_count].natural);
    }
    qsort(room, node.member_count, text ? 2 * sizeof *room : sizeof *room, text ? compare_texts : compare_keys);
    return build_node(builder, node);
}
