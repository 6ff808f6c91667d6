/* Makes the nodes of an expression: chooses types and loops, and works out what is constant.
 *
 * The first failure sticks. Each function then returns NULL, and takes NULL for any node. */
#ifndef SHORE_EXPRESSION_BUILD_H
#define SHORE_EXPRESSION_BUILD_H

#include "operations.h"

struct builder {
    shore_task *task;
    const char *text;
    shore_status status;
};

/* Fails with a message that points at `where` in the text. */
const struct node *build_failure(struct builder *builder, shore_status status, const char *where, const char *format,
                                 ...) SHORE_PRINTF(4);

/* Returns `memory`, and fails if it is NULL. */
void *build_need(struct builder *builder, void *memory);

/* Keeps a node, and works out what evaluating it takes. */
const struct node *build_node(struct builder *builder, struct node node);

const struct node *build_constant(struct builder *builder, enum kind kind, number value);
const struct node *build_truth(struct builder *builder, bool value);
const struct node *build_text(struct builder *builder, const char *text, size_t length);
const struct node *build_operand(struct builder *builder, size_t operand, shore_datatype datatype);

/* `second` is NULL for an operation of one argument. */
const struct node *build_operation(struct builder *builder, const char *where, const struct operation *operation,
                                   const struct node *first, const struct node *second);

/* The members are constants. */
const struct node *build_membership(struct builder *builder, const char *where, const struct node *subject,
                                    const struct node *const *members, size_t count);

#endif
