/* The operators and functions of an expression, with their loops. */
#ifndef SHORE_EXPRESSION_OPERATIONS_H
#define SHORE_EXPRESSION_OPERATIONS_H

#include "expression.h"

/* What an operation takes and gives. */
enum rule {
    RULE_ARITHMETIC, /* numbers, of the kind that holds both; without a loop for integers it leaves them as they are */
    RULE_REAL,       /* numbers as floats */
    RULE_POWER,      /* integers if the exponent is a natural one, else floats */
    RULE_BITWISE,    /* integers; of truths it is the logic */
    RULE_LOGIC,      /* truths */
    RULE_COMPARISON,
    RULE_PROPERTY, /* a float, of which it tells a truth */
    RULE_COMPLEX   /* a complex number, of which it gives a float */
};

struct operation {
    const char *name;
    unsigned arity;
    enum rule rule;
    kernel *kernels[KIND_TEXT]; /* by the kind of the arguments */
    unsigned detail;            /* the orders that a comparison accepts, or an enum logic */
};

/* Whatever the case of the name. NULL if there is none. An arity of 0 stands for any. */
const struct operation *operation_named(const char *name, size_t length, unsigned arity);

kernel signed_to_real, unsigned_to_real, round_to_single;

/* These give -1, 0 or 1. */
kernel order_signed_unsigned, order_unsigned_signed, order_texts;

#endif
