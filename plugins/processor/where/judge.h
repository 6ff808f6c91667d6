/* Decides a test for all the values between two bounds. */
#ifndef SHORE_WHERE_JUDGE_H
#define SHORE_WHERE_JUDGE_H

#include "../expression/expression.h"

/* They are bits, so that the judgement of two sets of values is their union. */
enum judgement {
    ALL_FAIL = 1,
    ALL_PASS = 2,
    UNDECIDED = ALL_FAIL | ALL_PASS
};

/* The bounds are of the subject's kind. They are both NaN, or neither is. */
enum judgement judge(const struct node *node, number low, number high);

#endif
