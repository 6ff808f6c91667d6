/* Parses an expression, by recursive descent, with Python's precedence. */
#include <math.h>

#include "tokens.h"
#include "zone.h"

enum {
    DEEPEST = 128,
    MOST_OPERANDS = 256,
    MOST_ZONES = 256
};

struct parser {
    struct builder builder;
    struct token token; /* the next */
    operand_resolver *resolve;
    void *context;
    struct expression *expression;
    unsigned depth;
    unsigned zones;
};

typedef const struct node *rule(struct parser *parser);

static rule parse_or, parse_unary;

static bool is_ok(const struct parser *parser)
{
    return parser->builder.status == SHORE_OK;
}

static const struct node *refuse(struct parser *parser, const char *reason)
{
    const struct token *token = &parser->token;

    return build_failure(&parser->builder, SHORE_INVALID, token->start, "%s",
                         token->type == TOKEN_FAULT ? token->fault : reason);
}

static struct token advance(struct parser *parser)
{
    struct token token = parser->token;

    parser->token = token_read(token.start + token.length);
    return token;
}

static bool accept(struct parser *parser, const char *text)
{
    bool found = is_ok(parser) && token_is(&parser->token, text);

    if (found)
        advance(parser);
    return found;
}

static void expect(struct parser *parser, const char *symbol)
{
    char reason[32];

    snprintf(reason, sizeof reason, "a %s is missing", symbol);
    if (!accept(parser, symbol))
        refuse(parser, reason);
}

static const struct node *operate(struct parser *parser, const char *where, const char *name, const struct node *first,
                                  const struct node *second)
{
    return build_operation(&parser->builder, where, operation_named(name, strlen(name), second ? 2 : 1), first, second);
}

static const struct node *nested(struct parser *parser, rule *parse)
{
    if (parser->depth == DEEPEST)
        return build_failure(&parser->builder, SHORE_TOO_LARGE, parser->token.start, "it is nested more than %d deep",
                             DEEPEST);

    parser->depth++;
    const struct node *node = parse(parser);
    parser->depth--;
    return node;
}

/* Terminated, in the arena. */
static char *content_of(struct parser *parser, const struct token *token, size_t *length)
{
    shore_task *task = parser->builder.task;
    char *content = build_need(&parser->builder, task->host->allocate(task->arena, token->length + 1));

    *length = content ? token_content(token, content) : 0;
    return content;
}

static const struct node *parse_call(struct parser *parser, struct token name)
{
    const struct operation *function = operation_named(name.start, name.length, 0);

    if (!function)
        return build_failure(&parser->builder, SHORE_INVALID, name.start, "there is no function \"%.*s\"",
                             (int)name.length, name.start);

    const struct node *first = nested(parser, parse_or);
    const struct node *second = accept(parser, ",") ? nested(parser, parse_or) : NULL;
    if ((function->arity == 2) != (second != NULL) || token_is(&parser->token, ","))
        return build_failure(&parser->builder, SHORE_INVALID, name.start, "%s takes %s", function->name,
                             function->arity == 2 ? "two arguments" : "one argument");
    expect(parser, ")");
    return build_operation(&parser->builder, name.start, function, first, second);
}

/* A negative index counts from the end. */
static void parse_index(struct parser *parser, const struct operand *operand, uint32_t axis, shore_range *range)
{
    const char *where = parser->token.start;
    const struct node *index = nested(parser, parse_or);
    int64_t length = (int64_t)operand->layout.shape[axis];

    if (index && index->form == FORM_CONSTANT && index->kind == KIND_SIGNED && index->value->whole >= -length &&
        index->value->whole < length)
        *range = (shore_range){(uint64_t)((index->value->whole + length) % length), 1, 1};
    else
        build_failure(&parser->builder, SHORE_INVALID, where, "this is no index into the cells of %s, which are %s",
                      operand->name, shore_name_layout(&operand->layout).text);
}

static void parse_indices(struct parser *parser, const char *where, struct operand *operand)
{
    uint32_t given = 0;

    if (accept(parser, "[")) {
        while (given < operand->layout.ndim && (given == 0 || accept(parser, ","))) {
            parse_index(parser, operand, given, &operand->box[given]);
            given++;
        }
        if (given > 0 && given == operand->layout.ndim && accept(parser, "]"))
            return;
    } else if (operand->layout.ndim == 0) {
        return;
    }
    build_failure(&parser->builder, SHORE_INVALID, where,
                  "the cells of %s are %s, and so take %u %s in [brackets]; the step compute tests each element",
                  operand->name, shore_name_layout(&operand->layout).text, operand->layout.ndim,
                  operand->layout.ndim == 1 ? "index" : "indices");
}

/* Returns its number. */
static size_t add_operand(struct parser *parser, const char *where, const struct operand *operand)
{
    struct expression *expression = parser->expression;
    shore_task *task = parser->builder.task;

    for (size_t i = 0; i < expression->operand_count; i++) {
        const struct operand *known = &expression->operands[i];
        if (strcmp(known->name, operand->name) == 0 && shore_same_box(known->box, operand->box, SHORE_MAX_DIMS))
            return i;
    }
    if (expression->operand_count == MOST_OPERANDS)
        build_failure(&parser->builder, SHORE_TOO_LARGE, where, "it has more than %d columns and elements",
                      MOST_OPERANDS);

    struct operand *operands =
        build_need(&parser->builder,
                   task->host->grow(task->arena, expression->operands, expression->operand_count, sizeof *operand));
    if (!operands)
        return 0;
    expression->operands = operands;
    operands[expression->operand_count] = *operand;
    return expression->operand_count++;
}

static const struct node *parse_operand(struct parser *parser, struct token name)
{
    struct operand operand = {content_of(parser, &name, &(size_t){0})};

    shore_status status =
        operand.name ? parser->resolve(parser->context, operand.name, &operand.layout) : SHORE_NO_MEMORY;
    if (status != SHORE_OK)
        return build_failure(&parser->builder, status, name.start, "%s", parser->builder.task->host->error());

    parse_indices(parser, name.start, &operand);
    return build_operand(&parser->builder, add_operand(parser, name.start, &operand), operand.layout.datatype);
}

static const struct node *parse_word(struct parser *parser)
{
    static const struct {
        const char *name;
        double value;
    } constants[] = {{"nan", NAN}, {"inf", INFINITY}, {"pi", M_PI}};
    struct token word = advance(parser);

    if (token_is(&word, "true") || token_is(&word, "false"))
        return build_truth(&parser->builder, token_is(&word, "true"));
    for (size_t i = 0; i < SHORE_COUNT(constants); i++) {
        if (token_is(&word, constants[i].name) && strncmp(word.start, constants[i].name, word.length) == 0)
            return build_constant(&parser->builder, KIND_REAL, (number){.real = constants[i].value});
    }
    return accept(parser, "(") ? parse_call(parser, word) : parse_operand(parser, word);
}

static const struct node *parse_primary(struct parser *parser)
{
    struct token token = parser->token;
    size_t length;

    if (!is_ok(parser))
        return NULL;
    if (token.type == TOKEN_WORD && !token_is(&token, "and") && !token_is(&token, "or") && !token_is(&token, "in"))
        return parse_word(parser);
    if (token.type == TOKEN_NAME)
        return parse_operand(parser, advance(parser));
    if (token.type == TOKEN_NUMBER)
        return build_constant(&parser->builder, token.kind, advance(parser).value);
    if (token.type == TOKEN_TEXT) {
        const char *text = content_of(parser, &token, &length);
        advance(parser);
        return build_text(&parser->builder, text, length);
    }
    if (!accept(parser, "("))
        return refuse(parser, "a value is missing");

    const struct node *inner = nested(parser, parse_or);
    expect(parser, ")");
    return inner;
}

static const struct node *parse_unary(struct parser *parser)
{
    static const char *const signs[] = {"-", "+", "~", "!"};
    const char *where = parser->token.start;

    for (size_t i = 0; i < SHORE_COUNT(signs); i++) {
        if (accept(parser, signs[i]))
            return operate(parser, where, signs[i], nested(parser, parse_unary), NULL);
    }

    const struct node *base = parse_primary(parser);
    where = parser->token.start;
    return accept(parser, "**") ? operate(parser, where, "**", base, nested(parser, parse_unary)) : base;
}

/* The operators that bind more tightly than a comparison, loosest first. */
static const char *const ranks[][5] = {{"|"}, {"^"}, {"&"}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "//", "%"}};

enum {
    BITWISE_RANKS = 3
};

static const char *accept_any(struct parser *parser, const char *const *symbols)
{
    while (*symbols && !accept(parser, *symbols))
        symbols++;
    return *symbols;
}

static const struct node *parse_rank(struct parser *parser, size_t rank, bool *bitwise)
{
    if (rank == SHORE_COUNT(ranks))
        return parse_unary(parser);

    const struct node *node = parse_rank(parser, rank + 1, bitwise);
    for (;;) {
        const char *where = parser->token.start;
        const char *symbol = accept_any(parser, ranks[rank]);
        if (!symbol)
            return node;
        *bitwise |= rank < BITWISE_RANKS;
        node = operate(parser, where, symbol, node, parse_rank(parser, rank + 1, bitwise));
    }
}

/* The name of a zone, as in X in box(0, 10, 0, 10). */
static const char *parse_zone_name(struct parser *parser, const char *where, const struct node *subject)
{
    struct token name = advance(parser);

    if (!is_ok(parser) || !token_is(&parser->token, "("))
        return NULL;
    if (subject->kind != KIND_SIGNED || subject->truth ||
        (subject->form == FORM_OPERAND &&
         parser->expression->operands[subject->operand].layout.datatype != SHORE_INT64))
        build_failure(&parser->builder, SHORE_INVALID, where,
                      "only a STARE index, which is an int64, lies in a region, a period or intervals");
    if (subject->form == FORM_OPERAND)
        parser->expression->operands[subject->operand].in_zone = true;
    if (++parser->zones > MOST_ZONES)
        build_failure(&parser->builder, SHORE_TOO_LARGE, where,
                      "it has more than %d regions and periods; `intervals` takes a union of any number", MOST_ZONES);
    return content_of(parser, &name, &(size_t){0});
}

static const struct node *parse_members(struct parser *parser, const char *where, const struct node *subject)
{
    SHORE_SCRATCH(scratch, parser->builder.task);
    bool named = parser->token.type == TOKEN_WORD;
    const char *zone = named ? parse_zone_name(parser, where, subject) : NULL;
    const char *end = token_is(&parser->token, "[") ? "]" : ")";
    const struct node **members = NULL;
    size_t count = 0;

    if ((named && !zone) || (!accept(parser, "[") && !accept(parser, "(")))
        return refuse(parser, "`in` takes a list, such as [1, 2]");
    while (is_ok(parser) && !token_is(&parser->token, end)) {
        const char *start = parser->token.start;
        const struct node *member = nested(parser, parse_or);

        if (member && member->form != FORM_CONSTANT)
            return build_failure(&parser->builder, SHORE_INVALID, start, "a list has only constants");
        members =
            build_need(&parser->builder, scratch.host->grow(&scratch.arena, (void *)members, count, sizeof(void *)));
        if (members)
            members[count++] = member;
        if (!accept(parser, ","))
            break;
    }
    expect(parser, end);
    return zone ? build_zone(&parser->builder, where, subject, zone, members, count)
                : build_membership(&parser->builder, where, subject, members, count);
}

static const struct node *compare(struct parser *parser, const char *where, const char *symbol, const struct node *left,
                                  const struct node *right)
{
    if (*symbol == '>')
        return operate(parser, where, symbol[1] ? "<=" : "<", right, left);
    return operate(parser, where, symbol, left, right);
}

/* As in 1 < X <= 5. In A > 1 & B > 2 it would compare A with 1 & B, which nobody means. */
static const struct node *parse_chain(struct parser *parser, const struct node *left)
{
    static const char *const symbols[] = {"==", "!=", "<", "<=", ">", ">=", NULL};
    const struct node *all = left;
    const char *last = NULL;
    bool bitwise = false;

    for (;;) {
        const char *where = parser->token.start;
        const char *symbol = accept_any(parser, symbols);

        if (!symbol)
            return all;
        if (last && (bitwise || *last != *symbol || !strchr("<>", *symbol)))
            return build_failure(&parser->builder, SHORE_INVALID, where, "between comparisons, write && or ||");

        const struct node *right = parse_rank(parser, 0, &bitwise);
        const struct node *link = is_ok(parser) ? compare(parser, where, symbol, left, right) : NULL;
        all = last && link ? operate(parser, where, "&&", all, link) : link;
        left = right;
        last = symbol;
    }
}

static const struct node *parse_not(struct parser *parser)
{
    const char *where = parser->token.start;

    if (accept(parser, "not"))
        return operate(parser, where, "!", nested(parser, parse_not), NULL);

    const struct node *left = parse_rank(parser, 0, &(bool){false});
    where = parser->token.start;
    if (accept(parser, "in"))
        return parse_members(parser, where, left);
    if (!accept(parser, "not"))
        return parse_chain(parser, left);
    if (!accept(parser, "in"))
        return refuse(parser, "`in` is missing");
    return operate(parser, where, "!", parse_members(parser, where, left), NULL);
}

static const struct node *parse_joined(struct parser *parser, const char *symbol, const char *word, rule *parse)
{
    const struct node *node = parse(parser);

    for (const char *where = parser->token.start; accept(parser, symbol) || accept(parser, word);
         where = parser->token.start)
        node = operate(parser, where, symbol, node, parse(parser));
    return node;
}

static const struct node *parse_and(struct parser *parser)
{
    return parse_joined(parser, "&&", "and", parse_not);
}

static const struct node *parse_or(struct parser *parser)
{
    return parse_joined(parser, "||", "or", parse_and);
}

shore_status expression_compile(shore_task *task, const char *text, operand_resolver *resolve, void *context,
                                struct expression *expression)
{
    struct parser parser = {{task, text}, token_read(text), resolve, context, expression};

    *expression = (struct expression){0};
    expression->root = parse_or(&parser);
    if (parser.token.type != TOKEN_END)
        refuse(&parser, token_is(&parser.token, ")") ? "this ) was never opened" : "an operator is missing");
    return parser.builder.status;
}
