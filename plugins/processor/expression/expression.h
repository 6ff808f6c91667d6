/* An expression over columns, as a tree of typed operations on vectors. docs/where.md has the language. */
#ifndef SHORE_EXPRESSION_H
#define SHORE_EXPRESSION_H

#include "../common/numbers.h"

/* The most values that are evaluated at once. They stay in the nearest cache. */
enum {
    VECTOR = 512
};

/* A column, or one element of its cells. */
struct operand {
    const char *name;
    shore_layout layout;
    shore_range box[SHORE_MAX_DIMS];
    bool in_zone; /* it is taken for a STARE index */
};

enum form {
    FORM_CONSTANT,
    FORM_OPERAND,
    FORM_KERNEL,
    FORM_MEMBERSHIP
};

enum logic {
    LOGIC_NONE,
    LOGIC_AND,
    LOGIC_OR,
    LOGIC_NOT
};

typedef void kernel(number *restrict result, const number *restrict first, const number *restrict second, size_t count);

/* A comparison of an operand with a constant, which bounds on its values can decide. Logic on tests of one operand has
 * only the subject. */
struct test {
    const struct node *subject; /* NULL if the node is none */
    const struct node *constant;
    unsigned accepted; /* the orders of subject and constant for which it holds */
};

struct node {
    enum form form;
    enum kind kind;
    bool truth;   /* it is 0 or 1 */
    bool single;  /* it has the precision of float32 */
    bool natural; /* it is an integer that is never negative */
    enum logic logic;
    struct test test;

    kernel *kernel;
    const struct node *arguments[2];
    number value[2];
    size_t operand;
    const void *members; /* sorted: keys of the argument's kind, or pairs of numbers for text */
    size_t member_count;
    const struct zone *zone; /* takes the place of the members; or NULL */

    size_t cost;    /* the nodes that evaluating it visits */
    size_t vectors; /* that evaluating it holds at once */
};

/* The operand that a node tests, if bounds on its values can decide that; else NULL. */
static inline const struct node *subject_of(const struct node *node)
{
    const struct node *subject = node->form == FORM_MEMBERSHIP ? node->arguments[0] : node;

    return subject->form == FORM_OPERAND && subject->kind <= KIND_REAL ? subject : node->test.subject;
}

struct expression {
    const struct node *root;
    struct operand *operands;
    size_t operand_count;
};

/* Gives the layout of the column with a name. */
typedef shore_status operand_resolver(void *context, const char *name, shore_layout *layout);

/* It lives in the task's arena. A failure tells where in the text. */
shore_status expression_compile(shore_task *task, const char *text, operand_resolver *resolve, void *context,
                                struct expression *expression);

/* For one thread. */
struct evaluator {
    const struct expression *expression;
    number *memory;
    number **spare;
    size_t spare_count;
};

#define AUTO_EVALUATOR __attribute__((cleanup(evaluator_end))) struct evaluator

/* False if memory ran out. */
bool evaluator_begin(struct evaluator *evaluator, const struct expression *expression);
void evaluator_end(struct evaluator *evaluator);

/* The values for up to VECTOR elements, from `first` on, of cells for each operand. They last until the next call. */
const number *evaluate(struct evaluator *evaluator, const shore_cells *inputs, size_t first, size_t count);

#endif
